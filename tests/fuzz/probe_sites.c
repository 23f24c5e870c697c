/*
 * The input is a libjvm.so. Seeds: tests/workloads/sample_library.c, built for each architecture.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "jvm/elf/debug_file.h"
#include "jvm/elf/eh_frame.h"
#include "jvm/hotspot/mangled.h"
#include "jvm/internal.h"

static void look_at_function(struct jvm *jvm, uint64_t address)
{
	struct module module = {.mapping.name = "", .library = jvm->library};
	uint64_t exits[4];
	struct eh_row row;

	module_name_at(&module, address, &jvm->arena);
	eh_frame_row_at(&jvm->library->elf, address + 8, &row);
	library_exit_offsets(jvm->library, address, exits, ARRAY_SIZE(exits));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jvm *jvm = xcalloc(1, sizeof(*jvm));
	struct library *library = xcalloc(1, sizeof(*library));
	int fd = memfd_create("libjvm.so", MFD_CLOEXEC);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	*jvm = (struct jvm){
		.kind = JVM_HOTSPOT, .process = -1, .memory.fd = -1, .library = library};
	library->users = 1;
	if (!elf_file_open(&library->elf, fd)) {
		jvm->arch = arch_of(library->elf.machine);
		symbols_init(&library->exported, &library->elf, ".dynsym");
		if (!symbols_init(&library->all, &library->elf, ".symtab") &&
		    debug_file_open(&library->debug, &library->elf, -1, "/libjvm.so"))
			symbols_init(&library->all, &library->debug, ".symtab");
		jvm_find_sites(jvm);
		jvm_read_release(jvm);
		jvm_operation_name(jvm, library_symbol(library, OPERATION_NAMES, NULL));
		look_at_function(jvm, library_symbol(library, SAFEPOINT_BLOCK, NULL));
		look_at_function(jvm, library_symbol(library, "_ZN4*", NULL));
		look_at_function(jvm, library_symbol(library, "init", NULL));
	}
	jvm_close(jvm);
	return 0;
}
