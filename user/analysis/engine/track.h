/*
 * What one thread did. Its time is a row of spans with no gaps, each in one state:
 *
 *     running --switched out--> asleep --woken--> runnable --switched in--> running
 *        '----preempted, or yielded------------------^
 *
 * Beside the spans lie its samples and its time in reclaim. tracks.c makes all these from events.
 */
#pragma once

#include "analysis/engine/host.h"

/* The end of a span that is still going on. */
#define ONGOING INT64_MAX

enum span_state {
	SPAN_RUNNING,
	SPAN_RUNNABLE,
	SPAN_ASLEEP,
};

struct span {
	int64_t begin, end;
	uint8_t state;
	bool inferred; /* from the event that ended it: the thread's first in the window */
	bool coarse;   /* the sum of many short ones: its length is exact, but not its time */
	bool pinned;   /* an episode turned on something in it, so it is never merged */
	union {
		struct {
			int32_t cpu;
			/* Their values at `counted_from`; once it has ended, their growth. */
			struct run_counters counters;
			int64_t counted_from; /* ONGOING: no reading */
			int64_t idle_from;    /* it spun on sched_yield from then on; 0: not seen */
		} run;
		struct {
			int32_t queued_on; /* the CPU that it waited on; -1: not known */
			bool yielded;	   /* it gave up its CPU itself */
			bool timed_out;	   /* it follows a nap that no thread ended */
			bool settled;	   /* its evidence is in the track, not in the host */
			struct event_switch_in place; /* cpu -1: not known yet */
		} wait;
		struct {
			struct sleep_reason reason;
			int32_t waker;
		} sleep;
	};
};

struct sample {
	int64_t time;
	bool in_fault;
	const struct frame *frames;
	size_t depth;
	const char *virtual_thread;
};

struct reclaim {
	int64_t begin, end;
	bool compaction;
	const char *cgroup;
};

struct track {
	int32_t tid, ns_tid;
	char *name;
	bool gone;
	bool run_is_untimed; /* the scheduler did not note when its last run began */
	int32_t woken_from;  /* the CPU and the count of migrations at its last wake-up */
	uint32_t migrations;
	int64_t looked_at;	/* when it was last seen waiting for a CPU */
	uint8_t stage;		/* of the safepoint that it runs, as it last left its CPU */
	uint64_t window;	/* its spans hold only if this is the current one */
	bool listed;		/* in `with_history` */
	bool on_path;		/* for the walk in blame.c */
	VEC(struct span) spans; /* with no gaps; the last is ongoing */
	VEC(struct reclaim) reclaims;
	/* For its settled waits: who had the CPU, and which quotas held it. Both are in order. */
	use_list rivals;
	throttle_list throttles;
	size_t condensed_count; /* how many spans were left when it was last condensed */
	VEC(struct sample) samples;
	struct arena sample_arena;
};

/* Keeps the span's times, and forgets all else about it. */
void span_set_state(struct span *span, enum span_state state);
void span_mark_unknown(struct span *span);
bool spans_alike(const struct span *a, const struct span *b);

/* Ends the ongoing span, and returns the one that it starts. */
struct span *track_change_state(struct track *track, int64_t time, enum span_state state);
/* As it leaves its CPU after `ran_ns`: makes the last span that run. */
void track_reconcile(struct track *track, int64_t time, int64_t ran_ns);
/* Drops what ended by `time`. Returns whether anything but the ongoing span is left. */
bool track_trim(struct track *track, int64_t time);
void track_free(void *pointer);

/* The span that holds this instant, or NULL. */
const struct span *track_span_at(const struct track *track, int64_t time);
/* The first instant from `time` on at which it was on a CPU, or ONGOING. */
int64_t track_next_run(const struct track *track, int64_t time);

static inline bool span_is_sleep(const struct span *span, enum sleep_kind kind)
{
	return span->state == SPAN_ASLEEP && span->sleep.reason.kind == kind;
}

/* A sleep that waits for nothing that has a name: for time to pass, or for work. */
static inline bool span_is_nap(const struct span *span)
{
	return span_is_sleep(span, SLEEP_TIMER) ||
	       (span_is_sleep(span, SLEEP_FUTEX) && !span->sleep.reason.subject);
}

static inline bool sleep_is_stop(enum sleep_kind kind)
{
	return kind == SLEEP_SIGNAL || kind == SLEEP_DEBUGGER || kind == SLEEP_FREEZER;
}
