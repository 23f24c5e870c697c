/* Gathers the evidence for findings: the events of model/finding_events.h. */
#include <errno.h>

#include "capture/findings/jvm.h"
#include "capture/part.h"
#include "capture/sites/findings.h"

#define READING_PERIOD_NS NS_PER_S

static bool has_tier3(const struct jvm_info *info)
{
	int64_t level;

	return jvm_info_flag_is_set(info, "TieredCompilation") &&
	       jvm_info_flag(info, "TieredStopAtLevel", &level) && level >= 3;
}

static void configure(struct target *target)
{
	struct finding_config *config = &target->config.findings;

	finding_sites_configure(target->jvm, config);
	config->samples_tiers = target->plan->sample_tiers && has_tier3(jvm_describe(target->jvm));
}

/* It never fails: what cannot be gathered becomes a note. */
static int attach(struct target *target)
{
	struct finding_jvm *probed = target->findings = xcalloc(1, sizeof(*probed));

	probed->target = target;
	probed->jvm = target->jvm;
	probed->config = &target->config.findings;
	probed->error = finding_sites_attach(target);
	finding_counters_start(probed);
	return 0;
}

static void announced(struct target *target)
{
	struct programs *programs = target->programs;
	int error = target->findings->error;

	if (error && error != -ESRCH)
		target_note(
			target, trace_now(),
			"mass-deoptimization and class-unloading cannot be found: no probes: %s",
			strerror(-error));
	if (!target->config.findings.samples_tiers || programs->has_cpu_timers)
		return;
	programs->has_cpu_timers = true;
	error = finding_tiers_start(programs_find(programs, "on_cpu_timer"), &programs->links);
	if (error)
		target_note(target, trace_now(),
			    "tier3-contention cannot be found: no CPU timer: %s", strerror(-error));
}

static void begin_invalidation(struct finding_jvm *probed, const struct record_invalidation *record)
{
	finding_invalidation_end(probed, record->invalidated_before);
	probed->invalidation = *record;
	probed->invalidating = true;
}

static void on_record(struct target *target, const struct record *head)
{
	const void *record = head;

	switch (head->type) {
	case RECORD_TIER_SAMPLE:
		return finding_tiers_add(target->findings, record);
	case RECORD_INVALIDATION:
		return begin_invalidation(target->findings, record);
	case RECORD_UNLOADING:
		return finding_unloading_add(target->findings, record);
	default:
		return finding_counters_read(target->findings, record);
	}
}

/* Whether the safepoint has ended shows in the JVM's counter, or else in its exit. */
static void end_invalidation(struct finding_jvm *probed, bool is_last)
{
	const volatile struct jvm_status *status = target_status(probed->target);
	uint32_t safepoint = probed->invalidation.safepoint;

	if (!probed->invalidating ||
	    (!is_last && target_read(probed->target, probed->config->safepoint_counter,
				     sizeof(safepoint)) == safepoint))
		return;

	uint64_t invalidated = __atomic_load_n(&status->invalidated, __ATOMIC_ACQUIRE);

	/* If another has begun since, its record ends this one. */
	if (status->invalidating_safepoint == safepoint)
		finding_invalidation_end(probed, invalidated);
}

static void take_readings(struct finding_jvm *probed)
{
	finding_counters_read(probed, NULL);
	finding_tiers_read(probed);
}

static void poll_findings(struct target *target, int64_t now)
{
	struct finding_jvm *probed = target->findings;

	end_invalidation(probed, false);
	if (now - probed->read_ns < READING_PERIOD_NS)
		return;
	probed->read_ns = now;
	take_readings(probed);
}

static void leave(struct target *target, struct event_jvm_gone *gone UNUSED)
{
	end_invalidation(target->findings, true);
	take_readings(target->findings);
}

static void free_findings(struct target *target)
{
	if (target->findings)
		finding_tiers_free(target->findings);
	free(target->findings);
}

const struct part findings_part = {
	.configure = configure,
	.attach = attach,
	.announced = announced,
	.records = RECORD_BIT(RECORD_TIER_SAMPLE) | RECORD_BIT(RECORD_INVALIDATION) |
		   RECORD_BIT(RECORD_UNLOADING) | RECORD_BIT(RECORD_COUNTERS),
	.record = on_record,
	.poll = poll_findings,
	.leave = leave,
	.free = free_findings,
};
