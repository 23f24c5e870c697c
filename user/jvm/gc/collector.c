#include "jvm/gc/internal.h"

static const char *const type_flags[] = {
	[COLLECTOR_G1] = "UseG1GC",
	[COLLECTOR_PARALLEL] = "UseParallelGC",
	[COLLECTOR_SERIAL] = "UseSerialGC",
	[COLLECTOR_Z] = "UseZGC",
	[COLLECTOR_SHENANDOAH] = "UseShenandoahGC",
};

static enum collector_type type_of(const struct jvm_info *info)
{
	int64_t serial;

	for (size_t type = COLLECTOR_G1; type < ARRAY_SIZE(type_flags); type++)
		if (jvm_info_flag_is_set(info, type_flags[type]))
			return type;
	/* On a small machine JDK 8 uses Serial without setting its flag. */
	return info->feature == 8 && jvm_info_flag(info, "UseSerialGC", &serial) &&
			       !jvm_info_flag_is_set(info, "UseConcMarkSweepGC")
		       ? COLLECTOR_SERIAL
		       : COLLECTOR_UNKNOWN;
}

static uint64_t field_of(uint64_t object, uint64_t offset)
{
	return object && vm_has(offset) ? object + offset : 0;
}

static uint64_t find_heap_used(const struct collector *collector)
{
	const struct jvm *jvm = collector->jvm;
	const struct vm_structs *vm = &jvm->vm;

	if (collector->layout.type == COLLECTOR_G1)
		return field_of(collector->heap, vm->g1_used)
			       ?: field_of(memory_word(jvm->memory,
						       collector->heap + vm->g1_allocator),
					   vm->g1_allocator_used);
	if (collector->layout.type != COLLECTOR_SHENANDOAH)
		return 0;
	return field_of(collector->heap, vm->shenandoah_used)
		       ?: field_of(memory_word(jvm->memory, collector->heap + vm->shenandoah_whole),
				   vm->generation_used);
}

struct collector *collector_open(struct jvm *jvm)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));
	struct collector_layout *layout = &collector->layout;

	collector->jvm = jvm;
	layout->type = type_of(&jvm->info);
	if (!layout->type)
		return collector;
	collector->heap = memory_word(jvm->memory, jvm->vm.heap);
	layout->heap_used = find_heap_used(collector);
	/*
	 * The first lasts for a concurrent cycle. A pause has put it back by the time that it ends.
	 */
	layout->cause = jvm_counter_address(
		jvm, collector_is_concurrent(layout) ? "sun.gc.cause" : "sun.gc.lastCause");
	if (!jvm_info_flag(&jvm->info, "MaxHeapSize", &layout->heap_max_bytes))
		layout->heap_max_bytes = NS_UNKNOWN;
	managers_find(collector);
	return collector;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	vec_free(&collector->g1_timers);
	table_free(&collector->rows_by_pc, NULL);
	free(collector);
}

const struct collector_layout *collector_layout(const struct collector *collector)
{
	return &collector->layout;
}

static bool read_timers(struct collector *collector, enum manager manager,
			struct phase_times *times)
{
	bool may_search = collector->searches[manager] < MAX_SEARCHES;

	/* G1 frees the timer of a full collection before the pause ends. */
	if (collector->layout.type == COLLECTOR_G1) {
		if (manager != MANAGER_YOUNG)
			return false;
		if (!collector->g1_timers.count && may_search)
			collector->searches[manager] += !g1_timers_find(collector);
		return g1_timers_read(collector, times);
	}
	if (!collector->phase_lists[manager] && may_search)
		collector->searches[manager] += !phase_list_find(collector, manager);
	return phase_list_read(collector, manager, times);
}

bool collector_timed_phases(struct collector *collector, enum manager manager, uint64_t number,
			    struct phase_times *times)
{
	*times = (struct phase_times){0};
	return !collector_is_concurrent(&collector->layout) &&
	       manager_is_at_rest_after(collector, manager, number) &&
	       read_timers(collector, manager, times) &&
	       manager_is_at_rest_after(collector, manager, number);
}
