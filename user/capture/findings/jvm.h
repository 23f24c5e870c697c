/* What the finding_*.c files share about one JVM. */
#pragma once

#include "base/clock.h"
#include "base/table.h"
#include "bpf/findings/records.h"
#include "capture/uprobe.h"
#include "jvm/jvm.h"
#include "model/event.h"

#include <findings.skel.h>

/* Slow enough to cost next to nothing, and out of step with a program's own timers. */
#define TIER_SAMPLE_NS (NS_PER_S / 29)

struct finding_jvm {
	struct jvm *jvm;
	bool launched, is_up;
	struct finding_key key;
	struct finding_config config;
	link_list links;
	int error; /* why probes are missing, until that has been noted */
	int64_t read_ns;

	/* finding_counters.c: as last reported. */
	struct event_loading loading;
	bool loading_is_unsent, has_final_counters;

	/* finding_pauses.c */
	struct finding_invalidation invalidation; /* of the safepoint that may still go on */
	bool invalidating, timer_is_unknown;

	/* finding_tiers.c: since the last reading. */
	struct table tier3_methods;
	int32_t samples;
};

static inline void emit_finding_event(const struct finding_jvm *probed, struct event *event,
				      struct event_sink *out)
{
	event->jvm = probed->config.id;
	event->time_ns = clock_ns(CLOCK_MONOTONIC);
	out->event(out, event);
}

/* finding_sites.c. Configure it again once the VM is up: only then is all of it known. */
void finding_sites_configure(struct finding_jvm *probed);
int finding_sites_attach(struct finding_jvm *probed, struct findings_bpf *bpf);

/* finding_counters.c. The first reading is kept for the next. `copy` is NULL to read the JVM. */
void finding_counters_start(struct finding_jvm *probed);
void finding_counters_read(struct finding_jvm *probed, const struct finding_counters *copy,
			   struct event_sink *out);

/* finding_pauses.c. `invalidated` is the JVM's count when that safepoint had ended. */
void finding_invalidation_end(struct finding_jvm *probed, uint64_t invalidated,
			      struct event_sink *out);
void finding_unloading_add(struct finding_jvm *probed, const struct finding_unloading *record,
			   struct event_sink *out);

/* finding_tiers.c */
int finding_tiers_start(struct bpf_program *program, link_list *links);
void finding_tiers_add(struct finding_jvm *probed, const struct finding_sample *sample);
void finding_tiers_read(struct finding_jvm *probed, struct event_sink *out);
void finding_tiers_free(struct finding_jvm *probed);
