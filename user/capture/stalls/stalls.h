/*
 * What the files of this folder share about one JVM.
 *
 *   part.c     its steps
 *   adopt.c    how its threads come to be followed
 *   looks.c    each round, finds the waits that are open, and who holds what they wait for
 *   freezer.c  the one way to stop a process that the scheduler does not show
 *   waits.c    from the records to events, with holds.c and vm_waits.c
 *   stacks.c   copies of stacks, and how many of them are worth unwinding
 */
#pragma once

#include "capture/stalls/followed.h"
#include "jvm/waits.h"

#define MAX_STALL_FRAMES 48

struct stalls {
	struct target *target;
	struct followed *followed;
	struct jvm_waits *waits;
	int64_t threshold_ns;
	int64_t started_at, adopted_at, adopting_ns, polled_at, load_sent_at;
	int64_t troubled_at;  /* when a wait was last reported */
	int64_t contended_at; /* the same, for one that has a holder */
	bool has_concurrent_collector, has_said_full;
	bool is_at_rest; /* at the last look, each of its application's threads waited for work */
	uint32_t lost;
	struct event_load load; /* since it was last sent */

	struct table lock_names; /* struct lock_name, by address */
	struct table vm_waits;	 /* vm_waits.c's */
	struct table stacks; /* of waiters, by TID. They are not unwound until a wait is reported */
	int64_t holder_credit_ns, waiter_credit_ns;

	/*
	 * Without symbols: when a thread was first seen in native code while others waited in the
	 * VM.
	 */
	int64_t native_seen_at;
	uint64_t safepoints_by_then;

	int64_t thawed_at, frozen_at; /* when it was last seen not to be frozen; since when it is */
	VEC(int32_t) frozen_threads;
};

static inline bool stalls_ask(struct stalls *stalls, struct stall_request *request)
{
	request->key = stalls->target->key;
	return followed_ask(stalls->followed, request);
}

static inline const known_thread_list *stalls_threads(struct stalls *stalls, int64_t now)
{
	return followed_threads(stalls->followed, stalls->target->config.id, now);
}
