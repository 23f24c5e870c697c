/* What each thread of one JVM did, as far back as the episodes in progress need. */
#pragma once

#include "analysis/engine/track.h"
#include "base/table.h"

/* A thread released a named lock and woke a waiter. */
struct handoff {
	int64_t time;
	int32_t holder;
	const char *lock;
};

struct tracks {
	struct table by_tid;
	VEC(struct track *) with_history;
	VEC(struct handoff) handoffs;
	struct table names; /* equal names have equal pointers */
	uint64_t window;
	int64_t watched_since;
};

/* Makes one if there is none. */
struct track *tracks_get(struct tracks *tracks, int32_t tid);
/* NULL unless the thread has had an event in this window. */
struct track *tracks_find(const struct tracks *tracks, int32_t tid);
const char *tracks_name(const struct tracks *tracks, int32_t tid);
/* A copy that lasts as long as the window. NULL for NULL, or if there are too many names. */
const char *tracks_intern(struct tracks *tracks, const char *name);

/* Takes the events that concern threads, and ignores others. */
void tracks_event(struct tracks *tracks, const struct event *event);
/* For an event that only a running thread can cause. */
void tracks_saw_running(struct tracks *tracks, int32_t tid, int64_t time);
/* Nothing is known of any thread any more; from `time` on, events are complete again. */
void tracks_restart(struct tracks *tracks, int64_t time);
void tracks_forget_before(struct tracks *tracks, int64_t time);
void tracks_free(struct tracks *tracks);
