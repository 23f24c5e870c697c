/* Where the findings' probes go in libjvm.so, and what they read. */
#include "capture/findings/jvm.h"
#include "jvm/hotspot/mangled.h"

/* Exists only where a GC's stamps are the pairs that findings.bpf.c expects: in builds with JFR. */
#define TIMED_BY_PAIRS "_ZN7GCTimer21register_gc_phase_endERK11TimeInstantI30Composite*"
#define PURGE "_ZN20ClassLoaderDataGraph5purgeE*"
/* From JDK 12 the purge calls this when it has freed the loaders and returned their memory. */
#define AFTER_PURGE "_ZN17DependencyContext25purge_dependency_contextsEv"
#define RETURN_MEMORY "_ZN9Metaspace5purgeEv"
#define MAX_EXITS 8

void finding_sites_configure(struct finding_jvm *probed)
{
	struct finding_config *config = &probed->config;
	struct jvm *jvm = probed->jvm;

	config->safepoint_state = jvm_layout(jvm)->state;
	config->safepoint_counter = jvm_symbol(jvm, SAFEPOINT_COUNTER);

	config->nmethod_state_offset = MAX(jvm_field_offset(jvm, "nmethod", "_state"), 0);
	config->dependencies_recorded = jvm_symbol(jvm, DEPENDENCIES_RECORDED);
	config->compiled_methods = jvm_counter_address(jvm, "sun.ci.totalCompiles");
	config->compile_ticks = jvm_counter_address(jvm, "java.ci.totalTime");

	config->class_count = jvm_symbol(jvm, "_ZN20ClassLoaderDataGraph21_num_instance_classesE");
	config->arena_deaths = jvm_symbol(jvm, "_ZN9metaspace13InternalStats17_num_arena_deathsE");
	config->array_data_offset = MAX(jvm_field_offset(jvm, "GrowableArray<int>", "_data"), 0);
	config->is_jdk_11 = !jvm_symbol(jvm, AFTER_PURGE);

	config->counters_start = jvm_symbol(jvm, "_ZN10PerfMemory6_startE");
	config->counters_top = jvm_symbol(jvm, "_ZN10PerfMemory4_topE");
}

static int attach_at(struct finding_jvm *probed, struct bpf_program *program,
		     const uint64_t *offsets, size_t count)
{
	return uprobe_attach(program, jvm_describe(probed->jvm)->pid, jvm_library_path(probed->jvm),
			     offsets, count, &probed->links);
}

/* Skips a function that this JVM lacks. */
static int attach(struct finding_jvm *probed, struct bpf_program *program, const char *function)
{
	uint64_t offset = jvm_probe_offset(probed->jvm, function);

	return offset ? attach_at(probed, program, &offset, 1) : 0;
}

/* Up to JDK 17, make_not_entrant() is inlined and leaves only the function that it calls. */
static int attach_invalidation(struct finding_jvm *probed, struct findings_bpf *bpf)
{
	static const char *const functions[] = {
		"_ZN7nmethod26make_not_entrant_or_zombieEj",
		"_ZN7nmethod26make_not_entrant_or_zombieEi",
		"_ZN7nmethod16make_not_entrantE*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(functions) && probed->config.dependencies_recorded; i++)
		if (jvm_symbol(probed->jvm, functions[i]))
			return attach(probed, bpf->progs.on_invalidate, functions[i]);
	return 0;
}

/* JDK 11 makes no call at the end. Where the exits are not certain, the last step is left out. */
static int attach_purged(struct finding_jvm *probed, struct bpf_program *program)
{
	uint64_t exits[MAX_EXITS];
	size_t count;

	if (!probed->config.is_jdk_11)
		return attach(probed, program, AFTER_PURGE);
	count = jvm_exit_offsets(probed->jvm, PURGE, exits, ARRAY_SIZE(exits));
	return count ? attach_at(probed, program, exits, count)
		     : attach(probed, program, RETURN_MEMORY);
}

static int attach_unloading(struct finding_jvm *probed, struct findings_bpf *bpf)
{
	struct jvm *jvm = probed->jvm;
	int error;

	if (!probed->config.class_count || !jvm_symbol(jvm, TIMED_BY_PAIRS) ||
	    jvm_info_flag_is_set(jvm_describe(jvm), "UseZGC"))
		return 0;
	error = attach_purged(probed, bpf->progs.on_purged);
	if (!error)
		error = attach(probed, bpf->progs.on_purge, PURGE);
	if (!error)
		error = attach(probed, bpf->progs.on_unlink,
			       "_ZN16SystemDictionary12do_unloadingEP7GCTimer*");
	return error;
}

int finding_sites_attach(struct finding_jvm *probed, struct findings_bpf *bpf)
{
	int error = attach(probed, bpf->progs.on_counters_exit, "_Z15perfMemory_exitv");

	if (!probed->config.safepoint_state || !probed->config.safepoint_counter)
		return error;
	if (!error)
		error = attach_invalidation(probed, bpf);
	if (!error)
		error = attach_unloading(probed, bpf);
	return error;
}
