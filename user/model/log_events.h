/* What a JVM's log says. Part of event.h. Any instant or duration may be NS_UNKNOWN. */
#pragma once

#include "model/collection.h"
#include "model/kind.h"
#include "model/stall.h"

/* Recordings hold these values: append only. */
enum poll_kind {
	POLL_UNKNOWN,
	POLL_LOOP,
	POLL_RETURN,
};

/* From a trace-level log. */
struct logged_thread {
	int32_t tid; /* in the JVM's own PID namespace */
	bool waited_for;
	uint8_t poll_kind;
	uint64_t poll_pc;
	int64_t arrive_ns, resume_ns, stopped_ns;
};

/* Whether its log gives it more system than user time, and more than is lost in rounding. */
static inline bool collection_ran_in_kernel(const struct collection *gc)
{
	return gc->sys_ns > MAX(gc->user_ns, 50 * NS_PER_MS);
}

/* An episode. The phases that are known add up to the total. */
struct event_logged {
	const char *operation;
	uint8_t kind; /* enum episode_kind */
	bool complete;
	int64_t reach_ns, cleanup_ns, at_ns, leave_ns, total_ns;
	int64_t since_last_ns; /* from the end of the safepoint before */

	/* For a log alone. */
	int64_t begin_ns;
	/* For the join: the line was stamped between these instants. */
	int64_t earliest_ns, latest_ns;

	/* The thread that stopped last, where the log shows that it held the others up. */
	int32_t last_tid;
	const char *last_thread;
	bool noticed_late; /* most of reach came after every thread had stopped */
	int32_t passes;	   /* of the VM thread over the threads; 0: not known */
	const struct logged_thread *threads;
	size_t thread_count;

	struct collection gc;
	bool gc_only;	       /* known from the collection's line alone */
	bool is_no_collection; /* its log has collections, and none in this */
};

struct logged_wait {
	const char *thread;
	int64_t after_ns; /* from the stall's begin to its own */
	int64_t ns;
};

/* Waits of one kind that overlap, however short. Only for a log alone. */
struct event_log_stall {
	uint8_t kind;	   /* enum stall_kind */
	uint8_t heap_wait; /* enum heap_wait */
	int64_t begin_ns;
	int64_t overlap_ns; /* so much of it, from its begin on, lay in the stall before */
	const char *holder; /* the last thread to leave a JNI critical region; may be NULL */
	const struct logged_wait *waits; /* in the order of their ends */
	size_t wait_count;
};

/* From here on, this JVM's safepoints are joined to its log. It may have one of each sort. */
struct event_log_followed {
	const char *path;
	bool gc_only; /* it has collections, and no safepoints */
};

/* Lines are missing, for a reason that has been noted. */
struct event_log_gap {
	int64_t messages; /* 0: not known */
};

/* One round of OpenJ9's class unloading. */
struct event_log_unloading {
	int64_t total_ns, quiesce_ns, setup_ns, scan_ns, post_ns;
	int64_t candidates, loaders, classes;
};

/* One row of -Xlog:perf+class+link: a total since the JVM's start. */
struct event_log_linking {
	const char *activity;
	int64_t ns, count;
};

#define LOG_EVENT_TYPES                                                                        \
	EVENT_LOGGED, EVENT_LOG_STALL, EVENT_LOG_FOLLOWED, EVENT_LOG_GAP, EVENT_LOG_UNLOADING, \
		EVENT_LOG_LINKING

#define is_log_event(type) ((type) >= EVENT_LOGGED && (type) <= EVENT_LOG_LINKING)

#define LOG_EVENT_MEMBERS                         \
	struct event_logged logged;               \
	struct event_log_stall log_stall;         \
	struct event_log_followed log_followed;   \
	struct event_log_gap log_gap;             \
	struct event_log_unloading log_unloading; \
	struct event_log_linking log_linking
