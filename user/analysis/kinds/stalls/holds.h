/* Who has held each lock while others waited for it, and what that thread did meanwhile. */
#pragma once

#include "analysis/kinds/stalls/watch.h"

/* A stretch with one holder in one state. */
struct hold {
	int64_t begin, end;
	int32_t tid;
	enum holder_state state;
	bool estimated;
	struct sleep_reason sleep; /* owns its subject */
	char *name, *virtual_thread;
};

struct lock {
	VEC(struct hold) holds; /* in order. In the gaps, nobody had it for long */
	char *subject;
	int64_t last_served; /* when a wait for it last ended */
	int64_t last_used;
};

static inline bool is_queued(enum holder_state state)
{
	return state == HOLDER_QUEUED || state == HOLDER_BEHIND_OWN;
}

/* Makes one if there is none. */
struct lock *lock_at(struct stall_watch *watch, uint64_t address, int64_t now);
void holds_add(struct stall_watch *watch, int64_t time, const struct event_held *held);
/* For how much of the interval any holder of that lock is known. */
int64_t time_held(const struct stall_watch *watch, uint64_t address, int64_t begin, int64_t end);
bool is_last_holder(const struct stall_watch *watch, int32_t tid);
void holds_forget_before(struct stall_watch *watch, int64_t time);
