/*
 * The input is a JVM's memory: a header, and then pieces, each an address, a length and bytes. The
 * seeds hold just what was read from tests/workloads/KnownStacks.java to decode one snapshot.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "jvm/internal.h"

#define MAX_PIECES 2048

struct header {
	struct vm_tables tables;
	uint64_t pc, sp, fp, lr, bcp, anchor[3];
	uint64_t thread, futex, stub_list;
	uint8_t feature, is_aarch64, maps_every_pc;
};

struct __attribute__((packed)) piece {
	uint64_t address;
	uint16_t size;
};

static int fill_memory(const uint8_t *data, size_t size)
{
	int fd = memfd_create("memory", MFD_CLOEXEC);
	struct piece piece;

	for (size_t at = 0, count = 0; at + sizeof(piece) <= size && count < MAX_PIECES; count++) {
		memcpy(&piece, data + at, sizeof(piece));
		at += sizeof(piece);
		if (pwrite(fd, data + at, MIN(piece.size, size - at),
			   (off_t)(piece.address & INT64_MAX)) < 0)
			break;
		at += piece.size;
	}
	return fd;
}

static void decode_stack(struct jvm *jvm, const struct header *header)
{
	uint8_t stack[1024] = {0};
	struct jvm_snapshot snapshot = {header->pc,  header->sp, header->fp, header->lr,
					header->bcp, {0},	 stack,	     sizeof(stack)};
	struct jvm_compiled compiled;
	struct frame frames[12];

	memcpy(snapshot.anchor, header->anchor, sizeof(snapshot.anchor));
	jvm_read(jvm, snapshot.sp, stack, sizeof(stack));
	for (size_t depth = jvm_unwind(jvm, &snapshot, frames, ARRAY_SIZE(frames)); depth--;)
		if (!strlen(frames[depth].name) || frames[depth].line < 0)
			abort();
	jvm_compiled_method(jvm, snapshot.pc, &compiled);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct header header;
	char name[24];
	int64_t value;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));

	struct jvm *jvm = xcalloc(1, sizeof(*jvm));

	*jvm = (struct jvm){
		.kind = JVM_HOTSPOT,
		.process = -1,
		.memory.fd = fill_memory(data + sizeof(header), size - sizeof(header)),
		.arch = header.is_aarch64 ? &arch_aarch64 : &arch_x86_64,
		.tables = header.tables,
		.stub_list = header.stub_list,
		.maps_every_pc = header.maps_every_pc,
		.info.feature = header.feature,
	};
	jvm_refresh(jvm);
	decode_stack(jvm, &header);
	jvm_thread_name(jvm, header.thread, "actor", name, sizeof(name));
	jvm_lock_name(jvm, header.futex);
	jvm_counter(jvm, "sun.rt.safepoints", &value);
	jvm_counter_in(data, size, "sun.rt.safepoints", &value);
	jvm_close(jvm);
	return 0;
}
