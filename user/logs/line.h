/* One log line that matters, parsed on its own. */
#pragma once

#include "logs/stamp.h"
#include "model/log_events.h"

/* In bytes, for an operation or a thread. */
#define LOG_NAME_LIMIT 4096

enum line_kind {
	/* Written by the thread that runs the safepoint, and so in order. */
	LINE_SUMMARY,	 /* all its times: name, times */
	LINE_STATISTICS, /* a row of the statistics table: name, times */
	LINE_INITIATED,	 /* it begins */
	LINE_ENTERING,	 /* it has been reached: name */
	LINE_PASS,	 /* the VM thread looks at the threads again */
	LINE_RUNNING,	 /* thread */
	LINE_NOTICED,	 /* that thread has stopped: thread */
	LINE_DISARMING,	 /* the threads are released */
	LINE_EXCLUSIVE,	 /* OpenJ9 has stopped its threads: times.serial */
	LINE_RESPONSE,	 /* name of the last of them, times.reach_ns */
	LINE_COLLECTION, /* name */
	LINE_RELEASE,	 /* times.at_ns */
	LINE_UNLOADING,	 /* unloading.total_ns */
	LINE_UNLOADED,	 /* the rest of unloading */
	LAST_ORDERED_LINE = LINE_UNLOADED,

	/* Written by any thread. */
	LINE_POLL,	 /* thread; before JDK 26 without a TID */
	LINE_BLOCKING,	 /* thread */
	LINE_UNBLOCKING, /* thread */
	LINE_HANDSHAKE,	 /* name, times.total_ns */
	LINE_LINKING,	 /* name, linking */
	LINE_STARTED,	 /* a JVM has started: its version as the name */
	LINE_VERSION,	 /* name; repeated at the top of each rotated file */
	LINE_VERBOSE_GC, /* the same for OpenJ9 */
	LINE_DROPPED,	 /* messages */
	LINE_DAMAGED,
	LINE_OVERLONG, /* its name is past the limit */
	LINE_NESTING,  /* no line, but the tags between two: nesting */
};

struct line_times {
	int64_t reach_ns, cleanup_ns, at_ns, leave_ns, total_ns, since_last_ns;
	int64_t serial;
	int32_t running; /* the threads that the VM had to wait for; -1: not known */
	bool whole_ms;	 /* and then the stamp is the safepoint's begin, not its end */
};

#define LINE_TIMES_NONE                                                                  \
	((struct line_times){NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, \
			     NS_UNKNOWN, 0, -1, false})

struct line_thread {
	int32_t tid;
	bool each_pass;	 /* before JDK 26, passes show only in that these lines repeat */
	bool calls_back; /* on JDK 11, it is waited for with no further line */
	uint8_t poll_kind;
	uint64_t poll_pc;
};

/* How the depth of XML elements changes over a text. */
struct nesting {
	int64_t peak, end;
};

struct log_line {
	enum line_kind kind;
	const char *name; /* may be NULL */
	struct log_stamp stamp;
	union {
		struct line_times times;
		struct line_thread thread;
		struct event_log_unloading unloading;
		struct event_log_linking linking;
		int64_t messages;
		struct nesting nesting;
	};
};

static inline bool line_is_openj9(const struct log_line *line)
{
	return line->kind >= LINE_EXCLUSIVE && line->kind <= LINE_UNLOADED;
}

/* Whether it is the line that gives a safepoint's length. */
static inline bool line_ends_safepoint(const struct log_line *line)
{
	return line->kind == LINE_SUMMARY || line->kind == LINE_STATISTICS ||
	       line->kind == LINE_RELEASE;
}

#define LOG_DROPS_ADVICE "so its log may lack safepoints: raise -XX:AsyncLogBufferSize"
