/* What a whole trace adds up to. Only complete safepoints are counted and summed. */
#pragma once

#include "base/vec.h"
#include "model/episode.h"
#include "model/finding.h"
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

/* The abnormal safepoints whose verdicts have one cause and subject. */
struct repeat {
	int64_t count, ns;
	const struct episode *worst;
};

struct jvm_summary {
	const struct jvm_info *info;
	int64_t throttled_ns; /* of its cgroup during the trace; NS_UNKNOWN without a quota */
	bool exited;
	bool unconfirmed; /* no probe fired, and its own count does not vouch for that */
};

typedef VEC(const struct episode *) episode_list;

struct summary {
	int64_t duration_ns; /* NS_UNKNOWN from a log without times */
	int64_t safepoints, incomplete, abnormal, handshakes;
	int64_t lost_events, damaged_lines;
	int64_t work_ns, cause_ns[CAUSE_COUNT];
	/* Phases as the JVM's log has them; `resume` is the slowest thread's. */
	struct histogram phases[PHASE_COUNT], total, delay;

	/* Each list has its worst first. */
	VEC(struct jvm_summary) jvms;
	VEC(struct operation_summary *) operations;
	VEC(struct thread_summary *) threads;
	VEC(struct repeat *) repeats;
	episode_list slowest, slowest_handshakes;
	episode_list open; /* still open when the trace ended */
	VEC(const struct finding *) findings;
	VEC(const char *) notes; /* what was lost, cut or unavailable */
};
