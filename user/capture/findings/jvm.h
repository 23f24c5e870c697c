/* What the files of the findings' part share about one JVM. */
#pragma once

#include "capture/kernel/now.h"
#include "capture/target.h"

/* Slow enough to cost next to nothing, and out of step with a program's own timers. */
#define TIER_SAMPLE_NS (NS_PER_S / 29)

struct finding_jvm {
	struct target *target;
	struct jvm *jvm;
	const struct finding_config *config;
	int error; /* why probes are missing, until that has been noted */
	int64_t read_ns;

	/* counters.c: as last reported. */
	struct event_loading loading;
	bool loading_is_unsent, has_final_counters;

	/* pauses.c */
	struct record_invalidation invalidation; /* of the safepoint that may still go on */
	bool invalidating, timer_is_unknown;

	/* tiers.c: since the last reading. */
	struct table tier3_methods;
	int32_t samples;
};

static inline void emit_finding_event(const struct finding_jvm *probed, struct event *event)
{
	target_emit(probed->target, event, event->type, trace_now());
}

/* counters.c. The first reading is kept for the next. `copy` is NULL to read the JVM. */
void finding_counters_start(struct finding_jvm *probed);
void finding_counters_read(struct finding_jvm *probed, const struct record_counters *copy);

/* pauses.c. `invalidated` is the JVM's count when that safepoint had ended. */
void finding_invalidation_end(struct finding_jvm *probed, uint64_t invalidated);
void finding_unloading_add(struct finding_jvm *probed, const struct record_unloading *record);

/* tiers.c */
int finding_tiers_start(struct bpf_program *program, link_list *links);
void finding_tiers_add(struct finding_jvm *probed, const struct record_tier_sample *sample);
void finding_tiers_read(struct finding_jvm *probed);
void finding_tiers_free(struct finding_jvm *probed);
