/* What the host's CPUs did while a window was open: who had them, and which quotas ran out. */
#pragma once

#include "base/table.h"
#include "base/vec.h"
#include "model/event.h"

struct cpu_use {
	int64_t begin, end;
	int32_t pid, tid;
	char name[16];
};

typedef VEC(struct cpu_use) use_list; /* in order, and none overlaps another */

struct cpu_history {
	use_list uses;
	size_t condensed_count; /* how many were left when it was last condensed */
};

typedef VEC(struct event_throttle) throttle_list;

struct host {
	struct table cpus;
	throttle_list throttles; /* as they were reported */
	/* Processes' names by PID. A full table becomes the older one. */
	struct table names, older_names;
};

/* Takes EVENT_CPU_USE and EVENT_THROTTLE. */
void host_event(struct host *host, const struct event *event);
/*
 * Whether the next host_forget_before() will blur or drop what came after `time` too. Waits that
 * have ended must take their evidence before that: see condense.h.
 */
bool host_is_crowded(const struct host *host);
void host_forget_before(struct host *host, int64_t time);
void host_free(struct host *host);

/* All NULL if none is known. They last until the next event. */
const struct process_names *host_names(const struct host *host, int32_t pid, const char *name);

/* These two find the uses that overlap an interval, and return their number. */
size_t host_uses(const struct host *host, int32_t cpu, int64_t begin, int64_t end,
		 const struct cpu_use **first);
size_t uses_between(const use_list *uses, int64_t begin, int64_t end, const struct cpu_use **first);

/*
 * Makes one use of each thread's, from index `first` on. Their lengths are kept, not their times.
 */
void uses_merge(use_list *uses, size_t first);

/*
 * Whether an interval is short enough, for its age, to be merged. No instant then moves by more
 * than a small part of the time since, and the number of intervals grows with its logarithm.
 */
static inline bool may_be_merged(int64_t begin, int64_t end, int64_t now)
{
	return end - begin <= (now - end) / 32;
}

static inline int64_t overlap(int64_t begin, int64_t end, int64_t other_begin, int64_t other_end)
{
	return MAX(MIN(end, other_end) - MAX(begin, other_begin), 0);
}
