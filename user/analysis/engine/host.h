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

struct cpu_history {
	VEC(struct cpu_use) uses; /* in order */
};

struct host {
	struct table cpus;
	VEC(struct event_throttle) throttles;
};

/* Takes EVENT_CPU_USE and EVENT_THROTTLE. */
void host_event(struct host *host, const struct event *event);
void host_forget_before(struct host *host, int64_t time);
void host_free(struct host *host);

/* The uses of one CPU that overlap an interval. Returns their number. */
size_t host_uses(const struct host *host, int32_t cpu, int64_t begin, int64_t end,
		 const struct cpu_use **first);

static inline int64_t overlap(int64_t begin, int64_t end, int64_t other_begin, int64_t other_end)
{
	return MAX(MIN(end, other_end) - MAX(begin, other_begin), 0);
}
