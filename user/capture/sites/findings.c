#include "capture/sites/findings.h"

#include "jvm/hotspot/mangled.h"

#define MAX_EXITS 8

void finding_sites_configure(struct jvm *jvm, struct finding_config *config)
{
	config->safepoint_counter = jvm_symbol(jvm, SAFEPOINT_COUNTER);

	config->nmethod_state_offset = MAX(jvm_field_offset(jvm, "nmethod", "_state"), 0);
	config->dependencies_recorded = jvm_symbol(jvm, DEPENDENCIES_RECORDED);
	config->compiled_methods = jvm_counter_address(jvm, "sun.ci.totalCompiles");
	config->compile_ticks = jvm_counter_address(jvm, "java.ci.totalTime");

	config->class_count = jvm_symbol(jvm, CLASS_COUNT);
	config->arena_deaths = jvm_symbol(jvm, ARENA_DEATHS);
	config->array_data_offset = MAX(jvm_field_offset(jvm, "GrowableArray<int>", "_data"), 0);
	config->is_jdk_11 = !jvm_symbol(jvm, AFTER_PURGE);

	config->counters_start = jvm_symbol(jvm, COUNTERS_START);
	config->counters_top = jvm_symbol(jvm, COUNTERS_TOP);
}

/* Up to JDK 17, make_not_entrant() is inlined and leaves only the function that it calls. */
static int attach_invalidation(struct target *target)
{
	static const char *const functions[] = {NOT_ENTRANT_OR_ZOMBIE "j",
						NOT_ENTRANT_OR_ZOMBIE "i", NOT_ENTRANT};

	if (!target->config.findings.dependencies_recorded)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (jvm_symbol(target->jvm, functions[i]))
			return target_probe_function(target, "on_invalidate", functions[i]);
	return 0;
}

/* JDK 11 makes no call at the end. Where the exits are not certain, the last step is left out. */
static int attach_purged(struct target *target)
{
	uint64_t exits[MAX_EXITS];

	if (!target->config.findings.is_jdk_11)
		return target_probe_function(target, "on_purged", AFTER_PURGE);

	size_t count = jvm_exit_offsets(target->jvm, PURGE, exits, ARRAY_SIZE(exits));

	return count ? target_probe(target, "on_purged", exits, count)
		     : target_probe_function(target, "on_purged", RETURN_METASPACE);
}

static int attach_unloading(struct target *target)
{
	if (!target->config.findings.class_count || !jvm_symbol(target->jvm, TIMED_BY_PAIRS) ||
	    jvm_info_flag_is_set(jvm_describe(target->jvm), "UseZGC"))
		return 0;

	int error = attach_purged(target);

	if (!error)
		error = target_probe_function(target, "on_purge", PURGE);
	return error ?: target_probe_function(target, "on_unlink", UNLINK_CLASSES);
}

int finding_sites_attach(struct target *target)
{
	int error = target_probe_function(target, "on_counters_exit", COUNTERS_EXIT);

	if (error || !target->config.state || !target->config.findings.safepoint_counter)
		return error;
	return attach_invalidation(target) ?: attach_unloading(target);
}
