/* What the probes saw inside safepoints, as events. */
#include <string.h>

#include "capture/findings/jvm.h"

/* The JVM's figures are not trusted beyond this. */
#define PLAUSIBLE_MAX (INT64_C(1) << 50)

static int64_t plausible(uint64_t amount)
{
	return amount < PLAUSIBLE_MAX ? (int64_t)amount : NS_UNKNOWN;
}

/*
 * JFR that starts with the JVM discards all compiled code before main() runs. There is next to none
 * then, and starting it so is the very cure for this finding.
 */
static bool starts_with_jfr(const struct finding_jvm *probed)
{
	const char *option = jvm_option(probed->jvm, "-XX:StartFlightRecording");

	return option && !strstr(option, "delay=");
}

void finding_invalidation_end(struct finding_jvm *probed, uint64_t invalidated)
{
	const struct record_invalidation *first = &probed->invalidation;
	bool has_counters = probed->config->compiled_methods && probed->config->compile_ticks;
	struct event event = {.type = EVENT_INVALIDATED};

	if (!probed->invalidating)
		return;
	probed->invalidating = false;
	if (!first->dependencies_recorded && starts_with_jfr(probed))
		return;
	event.invalidated = (struct event_invalidated){
		.at_ns = (int64_t)first->head.time,
		.methods = plausible(invalidated - first->invalidated_before),
		.dependencies_known = first->dependencies_recorded,
		.before.methods = has_counters ? plausible(first->compiled_methods) : NS_UNKNOWN,
		.before.ns = has_counters ? plausible(first->compile_ticks) : NS_UNKNOWN,
	};
	emit_finding_event(probed, &event);
}

/* A loader that has defined a class has one metaspace arena for it, or two with a class space. */
static int64_t count_loaders(struct finding_jvm *probed, uint64_t arenas)
{
	int64_t compressed = 1;

	if (!probed->config->arena_deaths)
		return NS_UNKNOWN;
	jvm_info_flag(jvm_describe(probed->jvm), "UseCompressedClassPointers", &compressed);
	return plausible(compressed ? arenas / 2 : arenas);
}

void finding_unloading_add(struct finding_jvm *probed, const struct record_unloading *record)
{
	struct event event = {.type = EVENT_UNLOADED};
	struct event_unloaded *unloaded = &event.unloaded;
	int64_t until_purge_ns = plausible(record->purge_began - record->unlink_began);

	unloaded->at_ns = (int64_t)record->unlink_began;
	unloaded->classes = plausible(record->classes);
	unloaded->loaders = count_loaders(probed, record->arenas);
	unloaded->purge_ns = plausible(record->head.time - record->purge_began);
	unloaded->unlink_ns =
		plausible((uint64_t)record->unlink_end - (uint64_t)record->unlink_start);
	/* Some collectors purge inside the outer phase, and others later. */
	unloaded->code_ns = plausible(
		record->outer_end ? (uint64_t)record->outer_end - (uint64_t)record->unlink_end
				  : (uint64_t)(until_purge_ns - unloaded->unlink_ns));

	if (!strncmp(record->unlink_name, "ClassLoaderData", sizeof(record->unlink_name)) &&
	    unloaded->unlink_ns > 0 && unloaded->code_ns >= 0 &&
	    unloaded->unlink_ns + unloaded->code_ns <= until_purge_ns) {
		emit_finding_event(probed, &event);
	} else if (!probed->timer_is_unknown) {
		probed->timer_is_unknown = true;
		target_note(
			probed->target, trace_now(),
			"class unloading was not measured: this collector times its phases in an unknown way");
	}
}
