/*
 * Who held an episode up, and why. It holds evidence and no sentences: views/words/ makes those.
 * A TID of 0 and a NULL text are not known.
 */
#pragma once

#include "model/cause.h"
#include "model/frame.h"
#include "model/process_names.h"
#include "model/sleep.h"

/* All of one thread's time with one cause in one phase of a critical path. */
struct step {
	enum phase phase;
	enum cause cause;
	int32_t tid;
	bool estimated;
	const char *thread;
	int64_t ns;
};

/* Who had a CPU that a thread waited for: all processes named alike, or the JVM's own threads. */
struct offender {
	const char *name;
	struct process_names names;
	int32_t pid; /* the one with most of the time; -1: in another PID namespace */
	bool is_several, is_own_jvm;
	int64_t ns;
	/* Of the JVM's own. */
	int32_t threads;
	const char *busiest_thread;
};

/* Who had that CPU for most of the wait. */
enum behind {
	BEHIND_UNKNOWN,
	BEHIND_NOBODY, /* it was idle */
	BEHIND_OWN_THREADS,
	BEHIND_NEIGHBOUR,
	BEHIND_MANY, /* the host is saturated */
};

#define MAX_OFFENDERS 3

struct run_queue {
	int32_t cpu;
	enum behind behind;
	int64_t idle_ns;
	struct offender offenders[MAX_OFFENDERS]; /* the largest first */
	size_t offender_count;

	/* The waiting thread's settings. */
	int32_t nice;
	int32_t allowed_count; /* CPUs; 0: not known */
	bool is_confined;      /* those are not all that the host has */
	int32_t allowed_from;  /* the CPU of the lowest bit of `allowed` */
	uint64_t allowed;
	int32_t idle_cpu; /* another that was idle meanwhile; -1: none */
	bool may_not_use_it;
};

struct quota {
	const char *cgroup;
	int64_t quota_ns, period_ns;
};

enum reclaim_reason {
	RECLAIM_NOT_SEEN,
	RECLAIM_FOR_HOST,
	RECLAIM_FOR_CGROUP,
	RECLAIM_TO_COMPACT,
};

static inline enum reclaim_reason reclaim_reason_of(bool compaction, const char *cgroup)
{
	if (compaction)
		return RECLAIM_TO_COMPACT;
	return cgroup ? RECLAIM_FOR_CGROUP : RECLAIM_FOR_HOST;
}

/* All that a log can say of a slow reach. */
enum lateness {
	LATE_UNKNOWN,
	LATE_THREAD,	/* the verdict's thread was the last */
	LATE_VM_THREAD, /* it went on long after every thread had stopped */
};

struct verdict {
	struct step step;  /* the cause's whole time, under the thread that holds most of it */
	int64_t thread_ns; /* that thread's share */
	bool work;	   /* the operation's own work, not a delay */
	bool was_awaited;  /* the thread is on the path because it had yet to stop */
	bool is_gc_worker;
	bool is_jvm_cleared; /* the JVM's own running is under a fifth of the time */

	/*
	 * For the diagnosis: whose time this is, how much the JVM lost, and how long a thread
	 * waited.
	 */
	enum problem_kind problem;
	int64_t lost_ns, waited_ns;
	/* For a wait for a CPU: the thread needed one for so long because it did not poll. */
	bool prolongs_no_poll;

	/* The evidence. Nobody asks about the smallest delays, and they have none. */
	bool has_evidence;
	const char *subject; /* the name of the method, process, cgroup, file or lock behind it */
	struct sleep_reason sleep;
	const struct run_queue *queue;
	struct quota quota;
	enum reclaim_reason reclaim;
	const char *cgroup; /* whose memory ran short */
	enum lateness lateness;
	bool is_no_collection; /* by a log that has the collections */
	int64_t faults;	       /* in the thread's time on the path */
	/* A lock that was held meanwhile, and who waited for it. Then it is the subject. */
	struct sleep_reason held_lock;
	const char *waiter;
	/* Who held that lock; or, of one that the thread waited for, who was next to release it. */
	const char *holder;
	bool delayed_holder; /* the thread is not that holder, but one that the holder waited for */
	const char *virtual_thread; /* that the thread carried */
	const char *method;
	const struct frame *stack;
	size_t depth;
};

/* Gives it copies of all that it points to. */
void verdict_copy(struct arena *arena, struct verdict *verdict);
/* Equal for verdicts that tell one story. */
uint64_t verdict_key(const struct verdict *verdict);

static inline bool held_a_lock(const struct verdict *verdict)
{
	return verdict->held_lock.subject;
}

/* Whose quota or memory ran out, or which was frozen. May be NULL. */
static inline const char *verdict_cgroup(const struct verdict *verdict)
{
	if (verdict->sleep.kind == SLEEP_FREEZER)
		return verdict->sleep.subject;
	return verdict->quota.cgroup ?: verdict->cgroup;
}

static inline enum behind verdict_behind(const struct verdict *verdict)
{
	return verdict->queue ? verdict->queue->behind : BEHIND_UNKNOWN;
}
