/* What a whole trace adds up to. Only complete episodes are counted and summed. */
#pragma once

#include "base/vec.h"
#include "model/diagnosis.h"
#include "model/histogram.h"

enum ranking {
	RANK_BY_TOTAL,
	RANK_BY_REACH,
	RANK_BY_DELAY,
};

struct operation_summary {
	const char *name; /* NULL: the source does not name them */
	int64_t count, total_ns, max_ns, delay_ns;
};

struct thread_summary {
	int32_t pid, tid;
	const char *name;
	int64_t delay_ns; /* its time on critical paths, work apart */
	/* Not every stop is awaited: one on the way back from native code can be at any time. */
	int64_t awaited, longest_awaited_ns;
	struct histogram metrics[METRIC_COUNT];
};

/* The abnormal episodes of one kind whose verdicts tell one story. */
struct repeat {
	int64_t count, ns;
	const struct episode *worst;
};

struct jvm_summary {
	const struct jvm_info *info;
	bool exited;
	struct histogram pauses;    /* their totals */
	struct diagnosis diagnosis; /* once it has gone */
};

typedef VEC(const struct episode *) episode_list;

/* The episodes of one kind, in all JVMs. */
struct kind_summary {
	int64_t count, incomplete, abnormal;
	int64_t work_ns, cause_ns[CAUSE_COUNT];
	/* Phases as the JVM's log has them; `resume` is the slowest thread's. */
	struct histogram phases[PHASE_COUNT], total, delay;
	VEC(struct operation_summary *) operations;
	episode_list slowest;
};

/* Each list has its worst first. */
struct summary {
	int64_t duration_ns; /* NS_UNKNOWN from a log without times */
	int64_t lost_events, damaged_lines;
	bool was_read_in_part;
	int64_t collections, full_collections;
	int64_t gc_only, gc_only_ns; /* the pauses that are known from a collection's line alone */
	struct kind_summary kinds[KIND_COUNT];

	VEC(struct jvm_summary *) jvms; /* empty for an endless sink */
	VEC(struct thread_summary *) threads;
	VEC(struct repeat *) repeats;
	episode_list open; /* still open when the trace ended */
	VEC(const struct finding *) findings;
	VEC(const char *) notes; /* what was lost, cut or unavailable */
};

static inline const struct kind_summary *summary_pauses(const struct summary *summary)
{
	return &summary->kinds[KIND_OF_PAUSES];
}
