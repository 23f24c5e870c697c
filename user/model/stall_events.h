/*
 * What Java threads waited for outside safepoints, and who made them. Part of event.h. These do not
 * depend on a window. Recordings hold this enum's values: append only.
 */
#pragma once

#include "model/sleep.h"
#include "model/stall.h"

/* Any other lock is known by an address. */
#define LOCK_OF_VM 1  /* all of the VM's own */
#define LOCK_OF_JNI 2 /* a critical region that a collection waits for */

/* Before the JVM's other events of this file. */
struct event_stalls_watched {
	int64_t threshold_ns;
};

/*
 * One wait of one thread. It may come several times, with the same begin: while it is open, when it
 * has ended, and again if it has gone on after all.
 */
struct event_waited {
	int32_t tid;
	uint8_t kind, heap_wait;
	bool before_trace;
	int64_t begin_ns, end_ns; /* an end of 0: it is open */
	uint64_t lock;
	const char *subject, *virtual_thread;
	struct sleep_reason sleep; /* for the host's; SLEEP_NONE: it waited for a CPU */

	/* Its time as runnable, the part of that behind its own JVM, and the CPU that it got. */
	int64_t queued_ns, own_ns;
	int32_t cpu;
	uint64_t quota_cgroup; /* that has throttled it at some time, or 0 */
};

/* Its time as runnable is mostly at its end. A second of that tells well enough who had the CPU. */
static inline int64_t queued_since(const struct event_waited *waited, int64_t now)
{
	int64_t end = waited->end_ns ?: now;

	return MAX(waited->begin_ns,
		   end - MIN(waited->end_ns ? waited->queued_ns : NS_PER_S, NS_PER_S));
}

enum holder_state {
	HOLDER_RUNNING,
	HOLDER_QUEUED,
	HOLDER_BEHIND_OWN, /* queued, mostly behind threads of its JVM */
	HOLDER_ASLEEP,
	HOLDER_IDLE,	   /* it waits for work */
	HOLDER_MAYBE_IDLE, /* only its stack can tell */
	HOLDER_WAITING,	   /* for a lock, or inside the VM */
	HOLDER_PAUSED,	   /* at a safepoint */
	HOLDER_STATE_COUNT
};

struct holder_span {
	int64_t begin_ns, end_ns;
	uint8_t state;
	struct sleep_reason sleep;
};

/* A thread has had a lock that others wait for, from `begin_ns` until the event's time. */
struct event_held {
	int32_t tid;
	uint64_t lock;
	int64_t begin_ns;
	const char *virtual_thread;
	/*
	 * Its long times off a CPU, in order. Between them it ran; before `known_from_ns`, who
	 * knows.
	 */
	const struct holder_span *spans;
	size_t span_count;
	int64_t known_from_ns;
};

/* Where a thread that waits, or that others wait for, was at some instant. */
struct event_whereabouts {
	int32_t tid;
	int64_t at_ns;
	const struct frame *frames;
	size_t depth;
};

struct event_load {
	int32_t working;   /* application threads that are running or held up just now */
	int64_t queued_ns; /* since the last such event: their time behind the JVM's own threads */
	/*
	 * The same for the collector's threads: on a CPU, and kept from one by others or a quota.
	 */
	int64_t collector_ran_ns, collector_deprived_ns;
};

#define STALL_EVENT_TYPES \
	EVENT_STALLS_WATCHED, EVENT_WAITED, EVENT_HELD, EVENT_WHEREABOUTS, EVENT_LOAD

#define STALL_EVENT_MEMBERS                         \
	struct event_stalls_watched stalls_watched; \
	struct event_waited waited;                 \
	struct event_held held;                     \
	struct event_whereabouts whereabouts;       \
	struct event_load load
