/* Gives each instant of a thread's time one cause, and follows its wakers. */
#pragma once

#include "analysis/engine/tracks.h"

/* A stretch of time with one thread and one cause, and the evidence for that. */
struct piece {
	int64_t begin, end;
	int32_t tid;
	enum phase phase;
	enum cause cause;
	bool estimated;
	bool unobserved; /* from before the trace */
	const struct span *span;
	const struct event_throttle *throttle;
	const struct reclaim *reclaim;
	/* Where this thread is on the path because another waited for it. */
	int32_t waiter;
	const char *lock;
	int32_t holder; /* of that lock: this thread, or one that in turn waited for it */
};

typedef VEC(struct piece) piece_list;

struct evidence {
	const struct jvm_info *jvm;
	const struct tracks *tracks;
	const struct host *host;
};

/* Appends pieces, in order, that cover the interval exactly. */
void blame_path(const struct evidence *evidence, int32_t tid, enum phase phase, int64_t begin,
		int64_t end, piece_list *pieces);
/* The same for the thread's own time alone: a sleep on a lock stays a sleep on a lock. */
void blame_alone(const struct evidence *evidence, int32_t tid, int64_t begin, int64_t end,
		 piece_list *pieces);

/* For a piece that is a wait for a CPU: who had that CPU meanwhile. Returns their number. */
size_t piece_uses(const struct evidence *evidence, const struct piece *wait,
		  const struct cpu_use **first);

enum cause cause_of_sleep(enum sleep_kind kind);

static inline int64_t piece_ns(const struct piece *piece)
{
	return piece->end - piece->begin;
}
