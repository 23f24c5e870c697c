/*
 * An episode of any kind, explained. docs/json.md defines the fields.
 * Instants are nanoseconds since the trace's start. A TID of 0 and a NULL text are not known.
 */
#pragma once

#include "model/collection.h"
#include "model/jvm_info.h"
#include "model/kind.h"
#include "model/stall.h"
#include "model/verdict.h"

#define ABNORMAL_DELAY_NS (2 * NS_PER_MS)
#define ABNORMAL_TOTAL_NS (100 * NS_PER_MS)
/* One that has been open for this long is reported without waiting for its end. */
#define STUCK_NS NS_PER_S

struct path {
	const struct step *steps;
	size_t count;
};

struct episode_thread {
	int32_t tid, ns_tid;
	const char *name;
	bool waited_for;
	int64_t ns[METRIC_COUNT];
	int64_t arrive_runqueue_ns; /* the scheduler's share of its arrival alone */
	/* Only in an open episode: the VM still waits for it, mostly for this reason. */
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
	/* This much of its end is not delay: every thread ran again, or the JVM's end had come. */
	int64_t uncounted_ns;
};

/* Who asked for an operation. */
struct requester {
	int32_t tid;
	const char *thread;
	const struct frame *stack;
	size_t depth;
	/* The client of the attach mechanism, such as jcmd. */
	const char *process;
	int32_t pid;
};

struct episode {
	const struct jvm_info *jvm;
	enum episode_kind kind;
	const char *operation;
	int64_t begin_ns; /* may be negative: it began before the trace did */
	bool has_begin;
	bool complete, abnormal;
	bool stuck;   /* open since before the trace, or for a second: not merely cut off by its end
		       */
	bool died;    /* the JVM did, while this was open */
	bool gc_only; /* known from its collection's line in a log alone */
	bool log_followed, log_matched;
	int32_t log_passes; /* the VM thread's passes over the threads; 0: not known */
	int32_t mean_of; /* its times are the means of so many, from a flight recorder; 0: its own
			  */

	/* Each may be NS_UNKNOWN. */
	int64_t reach_ns, cleanup_ns, at_ns, leave_ns, total_ns;
	int64_t request_ns, delay_ns, work_ns;
	int64_t held_ns; /* how long the world really stood still */
	int64_t open_ns; /* its age, in a report of one that is still open */
	/* For the diagnosis: what the JVM lost, and the longest that one of its threads waited. */
	int64_t lost_ns, longest_ns;

	int64_t cause_ns[CAUSE_COUNT]; /* the delay by cause */

	struct path request_path, path, resume_path;
	/* The verdict, then the `also`s. There is none if events were lost. */
	const struct verdict *verdicts;
	size_t verdict_count;
	const struct episode_thread *threads;
	size_t thread_count;

	struct requester requester;
	const struct collection *gc;	   /* NULL: not known to be one */
	const struct holdup *holdup;	   /* NULL: it is none */
	const struct sleep_reason *killer; /* of a JVM that died; may be NULL */
	const struct timeline *timeline;   /* only for a sink that wants it; may be NULL */
};

/* Every time not known, every list empty. */
void episode_init(struct episode *episode, const struct jvm_info *jvm, enum episode_kind kind);
/* The same for a stall, whose kind is its `operation`. */
void episode_init_stall(struct episode *episode, const struct jvm_info *jvm,
			const struct holdup *holdup);
void episode_thread_init(struct episode_thread *thread, int32_t tid, const char *name);
/* A deep copy, but for `jvm`. */
struct episode *episode_copy(struct arena *arena, const struct episode *episode);

static inline bool episode_is_open(const struct episode *episode)
{
	return episode->open_ns != NS_UNKNOWN;
}

/* How long it was, or as much of that as is known. */
static inline int64_t episode_length(const struct episode *episode)
{
	return MAX(MAX(episode->total_ns, episode->open_ns), episode->reach_ns);
}

/* The scheduler's share of the blocking delay that the JVM logged; NS_UNKNOWN without both. */
static inline int64_t logged_runqueue_ns(const struct episode_thread *thread)
{
	return MIN(thread->logged_arrive_ns, thread->arrive_runqueue_ns);
}

/* The thread that a verdict names, or NULL. */
const struct episode_thread *episode_thread_of(const struct episode *episode,
					       const struct verdict *verdict);
/* The innermost Java frame that is not merely the JDK's way into the VM, or NULL. */
const struct frame *requester_caller(const struct requester *requester);
