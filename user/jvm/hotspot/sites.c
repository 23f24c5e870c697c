/* The probe sites and the variables that the probes read. None of them is in vmStructs. */
#include "jvm/elf/usdt.h"
#include "jvm/hotspot/mangled.h"
#include "jvm/internal.h"

static bool find_stamps(struct jvm *jvm)
{
	struct jvm_layout *layout = &jvm->layout;
	uint64_t begin = jvm_symbol(jvm, SAFEPOINT_TRACING "29_last_safepoint_begin_time_nsE");
	uint64_t sync = jvm_symbol(jvm, SAFEPOINT_TRACING "28_last_safepoint_sync_time_nsE");
	uint64_t end = jvm_symbol(jvm, SAFEPOINT_TRACING "27_last_safepoint_end_time_nsE");

	if (!begin || !sync || !end)
		return false;
	layout->begin_stamp = begin;
	layout->sync_stamp = sync;
	layout->cleanup_stamp =
		jvm_symbol(jvm, SAFEPOINT_TRACING "31_last_safepoint_cleanup_time_nsE");
	layout->leave_stamp = jvm_symbol(jvm, SAFEPOINT_TRACING "29_last_safepoint_leave_time_nsE");
	layout->end_stamp = end;
	return true;
}

/* Where the compiler has split block(), some callers go straight to its body, and so do all. */
static uint64_t find_block(struct jvm *jvm)
{
	uint64_t body = jvm_probe_offset(jvm, SAFEPOINT_BLOCK ".part.*");

	return body ? body : jvm_probe_offset(jvm, SAFEPOINT_BLOCK);
}

static uint64_t usdt_offset(const struct jvm *jvm, const char *name)
{
	const struct elf_file *elf = &jvm->library->elf;
	uint64_t address = usdt_address(elf, "hs_private", name);
	uint8_t code[ARCH_ENTRY_BYTES];

	if (!jvm->arch || elf_file_read(elf, address, code, sizeof(code)) != sizeof(code) ||
	    !jvm->arch->is_nop(code))
		return 0;
	return elf_file_code_offset(elf, address);
}

/* Without the stamps, the probes go where the JVM takes them. */
static void find_recorders(struct jvm *jvm)
{
	uint64_t *sites = jvm->layout.site_offsets;

	sites[SITE_BEGIN] = jvm_probe_offset(jvm, TIME_THE_BEGIN);
	sites[SITE_SYNC] = jvm_probe_offset(jvm, TIME_THE_SYNC);
	sites[SITE_END] = jvm_probe_offset(jvm, TIME_THE_END);
	if (!sites[SITE_BEGIN])
		sites[SITE_BEGIN] = usdt_offset(jvm, "safepoint__begin");
	if (!sites[SITE_END])
		sites[SITE_END] = usdt_offset(jvm, "safepoint__end");
}

void jvm_find_sites(struct jvm *jvm)
{
	struct jvm_layout *layout = &jvm->layout;

	library_recover_symbols(jvm->library);
	layout->current_operation = jvm_symbol(jvm, CURRENT_OPERATION);
	if (find_stamps(jvm)) {
		layout->site_offsets[SITE_BEGIN] = jvm_probe_offset(jvm, SAFEPOINT_BEGIN);
		layout->operation = jvm_symbol(jvm, SAFEPOINT_TRACING "13_current_typeE");
	} else {
		find_recorders(jvm);
		layout->operation = layout->current_operation;
		layout->operation_is_object = layout->operation;
	}
	layout->site_offsets[SITE_BLOCK] = find_block(jvm);
	layout->state = jvm_symbol(jvm, SAFEPOINT_STATE);
	layout->begin_uptime = jvm_symbol(jvm, SAFEPOINT_TIMER);
	jvm->stub_list = jvm_symbol(jvm, STUB_LIST);
	jvm->suspension_semaphore = jvm_symbol(jvm, SUSPENSION_SEMAPHORE);
}

int64_t jvm_safepoint_count(struct jvm *jvm)
{
	uint64_t counter = 0, size = 0, address = 0;
	int64_t count;

	if (jvm->library)
		address = library_symbol(jvm->library, SAFEPOINT_COUNTER, &size);
	/* It grows by one as each safepoint starts, and by one as it ends. */
	if (address && size <= sizeof(counter) &&
	    memory_read(jvm->memory, jvm->bias + address, &counter, size))
		return (int64_t)(counter / 2 + counter % 2) & INT64_MAX;
	return jvm_counter(jvm, "sun.rt.safepoints", &count) && count >= 0 ? count : -1;
}
