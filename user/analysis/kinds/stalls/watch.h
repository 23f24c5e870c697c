/*
 * What the files of this folder share.
 *
 *   stalls.c      takes the events
 *   background.c  what else went on: pauses, throttles, load, and where threads were seen
 *   holds.c       who has held each lock, and what it did meanwhile
 *   groups.c      which waits are one stall, and when that is over; with group.c
 *   roots.c       whether a group's cause lies elsewhere
 *   chains.c      follows a lock's holders to the thread that is the cause
 *   episode.c     the finished stall, with verdicts.c and lanes.c
 */
#pragma once

#include "analysis/kinds/stalls/background.h"
#include "analysis/kinds/stalls/stalls.h"

struct wait {
	int32_t tid;
	enum holdup_kind kind;
	enum heap_wait heap_wait;
	bool before_trace;
	int64_t begin, end; /* the end of an open one is the present, once it has been set */
	uint64_t lock;
	char *name, *virtual_thread, *subject;

	/* For the host's. */
	enum cause cause;
	struct sleep_reason sleep; /* owns its subject */
	double share;		   /* of its time that is not queueing behind its own JVM */
	struct verdict *queue;	   /* who had its CPU; may be NULL */
	int64_t judged_until;	   /* how much of it `cause` and `queue` go by */
	struct arena arena;

	int64_t next_report; /* while it is open */
	/* As open, so that it has to be reported as ended too, and with the same others. */
	bool was_reported;
	uint64_t reported_key;
};

typedef VEC(struct wait *) wait_list;

/* Waits that overlap and have one cause. */
struct group {
	uint64_t key;
	wait_list waits; /* the first has the group's kind and lock */
	int64_t begin, end;
	int64_t first_arrival, last_arrival;
	bool is_open, is_cut;
	/* From the last look at its holders. */
	uint64_t root_lock;
	size_t chain_length;
};

typedef VEC(struct group *) group_list;

/* What a thread waits for, or last did. */
struct waiter {
	struct wait *open;
	struct {
		int64_t began_as; /* its begin in the events, which a continuation repeats */
		int64_t begin, end;
		uint64_t lock;
		enum holdup_kind kind;
		enum heap_wait heap_wait;
		struct wait *pending; /* until its stall is out */
	} last;
};

struct stall_watch {
	const struct evidence *evidence;
	struct sink *out;
	int64_t start_ns, threshold_ns;

	struct background background;
	struct table locks;   /* holds.c's */
	struct table waiters; /* by TID */
	size_t open_count;
	group_list groups; /* of waits that have ended */
	int64_t tidied;
	struct arena arena; /* of the episode in the making */
};

static inline bool has_holder(const struct wait *wait)
{
	return wait->kind >= STALL_JNI_CRITICAL ? wait->kind != STALL_PINNED
						: wait->heap_wait == HEAP_WAIT_COLLECTION;
}

static inline bool stops_process(const struct wait *wait)
{
	return wait->sleep.kind == SLEEP_SIGNAL || wait->sleep.kind == SLEEP_FREEZER;
}

/* The part of an interval of that wait which no pause, and no stop of the process, has had. */
static inline int64_t own_time(const struct stall_watch *watch, const struct wait *wait,
			       int64_t begin, int64_t end)
{
	return time_outside_pauses(&watch->background, begin, end, !stops_process(wait));
}
