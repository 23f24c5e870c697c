/*
 * A safepoint or a handshake, explained. docs/json.md defines the fields.
 * Instants are nanoseconds since the trace's start. A TID of 0 and a NULL text are not known.
 */
#pragma once

#include "model/cause.h"
#include "model/frame.h"
#include "model/jvm_info.h"

#define ABNORMAL_DELAY_NS (2 * NS_PER_MS)
#define ABNORMAL_TOTAL_NS (100 * NS_PER_MS)

/* All of one thread's time with one cause in one phase of a critical path. */
struct step {
	enum phase phase;
	enum cause cause;
	int32_t tid;
	bool estimated;
	const char *thread;
	int64_t ns;
};

struct path {
	const struct step *steps;
	size_t count;
};

struct verdict {
	struct step step;  /* the cause's whole time, under the thread that holds most of it */
	int64_t thread_ns; /* that thread's share */
	bool work;	   /* the operation's own work, not a delay */
	bool held_lock;	   /* others waited for it meanwhile, and `subject` is that lock */
	/* What repeats are grouped by: the method, process, cgroup, file or lock. */
	const char *subject;
	const char *detail, *method, *advice;
	const struct frame *stack;
	size_t depth;
};

struct episode_thread {
	int32_t tid, ns_tid;
	const char *name;
	bool waited_for;
	int64_t ns[METRIC_COUNT];
	int64_t arrive_runqueue_ns; /* the scheduler's share of its arrival alone */
	/* Only in an open safepoint: the VM still waits for it, mostly for this reason. */
	bool still_awaited;
	enum cause cause;
	/* From a trace-level log. */
	int64_t logged_arrive_ns;

	uint64_t poll_pc;
	const char *poll_kind;
};

/* A stretch of one thread's time, for drawing. */
struct interval {
	int64_t begin_ns, end_ns;
	int32_t tid;
	int32_t cpu;	   /* -1: none */
	enum cause cause;  /* what it was doing, unless idle */
	bool idle;	   /* asleep and holding nobody up: at the barrier, or waiting for work */
	const char *label; /* who held the CPU, the cgroup, the file, the lock */
};

struct lane {
	int32_t tid;
	const char *name;
	const struct interval *intervals;
	size_t count;
};

struct timeline {
	/* The true phase boundaries: phase i lasts from starts_ns[i] to starts_ns[i + 1]. */
	int64_t starts_ns[PHASE_COUNT + 1];
	const struct lane *lanes; /* the VM thread first */
	size_t lane_count;
	const struct interval *critical; /* the critical path, in order */
	size_t critical_count;
};

struct episode {
	const struct jvm_info *jvm;
	bool handshake;
	const char *operation;
	int64_t begin_ns; /* may be negative: it began before the trace did */
	bool has_begin;

	/* Each may be NS_UNKNOWN. */
	int64_t reach_ns, cleanup_ns, at_ns, leave_ns, total_ns;
	int64_t request_ns, delay_ns, work_ns;
	int64_t open_ns;	       /* its age, in a report of one that is still open */
	int64_t cause_ns[CAUSE_COUNT]; /* the delay by cause */
	bool complete, abnormal;
	bool stuck; /* open since before the trace, or for a second: not merely cut off by its end
		     */

	struct path request_path, path, resume_path;
	const struct verdict
		*verdicts; /* the verdict, then the `also`s; none if events were lost */
	size_t verdict_count;
	const struct episode_thread *threads;
	size_t thread_count;

	/* The thread that woke the VM thread. */
	int32_t requester_tid;
	const char *requester;

	bool log_followed, log_matched;
	int32_t log_passes; /* the VM thread's passes over the threads; 0: not known */

	const struct timeline *timeline; /* only for a sink that wants it; may be NULL */
};

/* Every time not known, every list empty. */
void episode_init(struct episode *safepoint, const struct jvm_info *jvm);
void episode_thread_init(struct episode_thread *thread, int32_t tid, const char *name);
/* The scheduler's share of the blocking delay that the JVM logged; NS_UNKNOWN without both. */
static inline int64_t logged_runqueue_ns(const struct episode_thread *thread)
{
	return MIN(thread->logged_arrive_ns, thread->arrive_runqueue_ns);
}

/* A deep copy, but for `jvm`. */
struct episode *episode_copy(struct arena *arena, const struct episode *safepoint);
