/* Tells from a worker's stack which phase it is in. The innermost function alone seldom does. */
#include "jvm/gc/internal.h"
#include "jvm/hotspot/mangled.h"

#define MAX_CACHED_PCS 16384
#define MAX_PARTS 12

/* The first row that matches any frame wins. The parts are of "Class::method". */
static const struct row {
	uint8_t phase;
	const char *parts[MAX_PARTS];
} rows[] = {
	{GC_CLEANUP, {"do_cleanup_tasks", "ParallelSPCleanup"}},
	{GC_IDLE, {"SpinPause", "Terminator", "offer_termination"}},
	{GC_REFERENCES, {"RefProc", "process_discovered"}},
	{GC_WEAK_TABLES, {"WeakProcessor", "StringTable", "SymbolTable"}},
	{GC_CLASS_UNLOADING, {"do_unloading", "ClassUnloading", "CleaningTask", "Graph::purge"}},
	{GC_EVACUATION_FAILURE,
	 {"RemoveSelfForward", "remove_self_forward", "handle_evacuation_failure", "promotion_fail",
	  "failed_promotion"}},
	{GC_COMPACT,
	 {"Adjust", "adjust_", "CompactTask", "compact_perm", "Compaction::", "CompactionTask",
	  "PrepareTask", "sweep_phase2", "sweep_phase3", "sweep_phase4", "Compacter"}},
	{GC_COMPACT,
	 {"fill_region", "summary_phase", "ForwardTask", "forward_to_new", "DensePrefix",
	  "compaction_with", "phase2_", "phase3_", "phase4_", "Compact::compact", "post_compact",
	  "CompactObjects"}},
	{GC_MARK,
	 {"MarkTask", "MarkingTask", "MarkFromRoots", "marking_phase", "phase1_", "sweep_phase1",
	  "RemarkTask", "follow_stack", "follow_marking", "MarkLoop", "mark_loop"}},
	{GC_COPY,
	 {"trim_queue", "drain_stacks", "EvacuateFollowers", "steal_work", "StealTask",
	  "EvacuationTask", "UpdateHeapRefs", "scan_evacuated"}},
	{GC_THREAD_STACKS,
	 {"Thread::oops_do", "Threads::oops_do", "oops_do_frames", "possibly_parallel_oops_do",
	  "ThreadRootsTask", "PSThreadRoots"}},
	{GC_REMEMBERED_SET,
	 {"scan_heap_roots", "scavenge_contents", "scan_old_to_young", "younger_refs", "G1RemSet",
	  "MergeHeapRoots", "OldToYoungRoots", "non_clean_card"}},
	{GC_ROOTS,
	 {"cld_do", "process_roots", "RootProcessor", "ScavengeRootsTask", "scavenge_roots"}},
	/* The threads that work for a pause. Others run beside it, such as the compilers. */
	{GC_OTHER, {"VMThread::run", "GCTaskThread::run", "GangWorker", "WorkerThread::run"}},
};

#define NO_ROW ARRAY_SIZE(rows)

static size_t row_of_symbol(const char *symbol)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		for (size_t part = 0; part < MAX_PARTS && rows[i].parts[part]; part++)
			if (strstr(symbol, rows[i].parts[part]))
				return i;
	return NO_ROW;
}

static size_t row_of_pc(struct collector *collector, uint64_t pc)
{
	struct jvm *jvm = collector->jvm;
	const struct row *known = table_get(&collector->rows_by_pc, pc);
	struct module libjvm = {.mapping.name = "", .library = jvm->library, .bias = jvm->bias};
	struct arena names = {0};

	if (known)
		return known - rows;

	size_t row = row_of_symbol(module_name_at(&libjvm, pc, &names));

	arena_free(&names);
	if (collector->rows_by_pc.count >= MAX_CACHED_PCS)
		table_free(&collector->rows_by_pc, NULL);
	table_put(&collector->rows_by_pc, pc, (void *)(rows + row));
	return row;
}

bool collector_can_name_phases(struct collector *collector)
{
	return collector->jvm->arch && jvm_symbol(collector->jvm, VM_THREAD_RUN);
}

int collector_phase_of_stack(struct collector *collector, const uint64_t *pcs, size_t depth,
			     uint64_t leaf_caller)
{
	const struct jvm *jvm = collector->jvm;
	size_t best = NO_ROW;
	char symbol[SYMBOL_NAME_SIZE];

	if (!jvm->arch || !depth)
		return -1;
	/* An idle worker is in sched_yield or in SpinPause, whose symbol has no size or frame. */
	if (!library_name_at(jvm->library, pcs[0] - jvm->bias, symbol))
		best = row_of_pc(collector, leaf_caller & jvm->arch->address_mask);
	for (size_t i = 0; i < depth; i++) {
		size_t row = row_of_pc(collector, pcs[i] & jvm->arch->address_mask);

		best = MIN(best, row);
	}
	return best == NO_ROW ? -1 : rows[best].phase;
}
