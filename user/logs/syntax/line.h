/* One log line that matters, parsed on its own. */
#pragma once

#include "logs/syntax/stamp.h"
#include "model/log_events.h"

/* In bytes, for an operation or a thread. */
#define LOG_NAME_LIMIT 4096
/* About 115 days. A pause that claims more is damage, and sums of the others cannot overflow. */
#define LOG_DURATION_LIMIT (10000000 * NS_PER_S)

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
	LINE_COLLECTION, /* name, gc.kind */
	LINE_RELEASE,	 /* times.at_ns */
	LINE_UNLOADING,	 /* unloading.total_ns */
	LINE_UNLOADED,	 /* the rest of unloading */
	LINE_GC_BEGUN,	 /* a collection's pause: its cause as the name, gc.kind, gc.failed */
	LINE_GC_PAUSE,	 /* the same once it has ended, with gc.ns and the heap */
	LAST_ORDERED_LINE = LINE_GC_PAUSE,

	/* Parts of the collection that was begun last, or of the one with gc.id. Not stamped. */
	LINE_GC_ENDED,	    /* gc.ns, and perhaps the heap, or the CPU times and workers */
	LINE_GC_HEAP,	    /* before and after */
	LINE_GC_HEAP_NOW,   /* gc.after_bytes and gc.capacity_bytes, at its begin or its end */
	LINE_GC_CPU,	    /* gc.user_ns, gc.sys_ns, and the real time as gc.ns */
	LINE_GC_PHASE,	    /* gc.phase, gc.ns */
	LINE_GC_WORKERS,    /* gc.workers */
	LINE_GC_FAILED,	    /* it had no room to copy to */
	LINE_GC_GENERATION, /* it has collected one more generation */
	LINE_GC_LIVE,	    /* what ZGC marked, as gc.after_bytes; in the generation of gc.kind */
	LINE_GC_CAUSE,	    /* name, for the pauses that follow and give none */
	LAST_DETAIL_LINE = LINE_GC_CAUSE,

	/* Written by any thread. */
	LINE_CYCLE,	   /* a concurrent one has ended: its cause as the name, and the heap */
	LINE_STALL,	   /* a thread has waited: its name, stall */
	LINE_STALL_BEGUN,  /* a thread waits for JNI critical regions to be left: its name */
	LINE_STALLS_ENDED, /* the last has been left: that thread's name */
	LAST_GC_LINE = LINE_STALLS_ENDED,
	LINE_POLL,	 /* thread; before JDK 26 without a TID */
	LINE_BLOCKING,	 /* thread */
	LINE_UNBLOCKING, /* thread */
	LINE_HANDSHAKE,	 /* name, times.total_ns */
	LINE_LINKING,	 /* name, linking */

	/* About the JVM, or the log itself. */
	LINE_STARTED,	 /* a JVM has started: its version as the name */
	LINE_VERSION,	 /* name; repeated at the top of each rotated file */
	LINE_VERBOSE_GC, /* the same for OpenJ9 */
	LINE_SETTING,	 /* a collector's flag as the name, or gc.capacity_bytes, or both */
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

#define NO_GC_ID (-1)

/* Any figure may be NS_UNKNOWN. */
struct line_gc {
	int64_t id; /* as in "GC(12)". Without one, a stamp is the pause's begin, not its end */
	int64_t ns;
	int64_t before_bytes, after_bytes, capacity_bytes;
	int64_t user_ns, sys_ns;
	int32_t workers;
	uint8_t kind;  /* enum collection_kind */
	uint8_t phase; /* enum gc_phase, perhaps with WHOLE_PHASE */
	/* The capacity is the heap's limit, worked out from a figure of so many per cent. */
	uint8_t percent;
	bool failed;
};

/* The time includes that of the phase's parts which came before. */
#define WHOLE_PHASE 0x80

#define LINE_GC_NONE                                                                            \
	((struct line_gc){NO_GC_ID, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, \
			  NS_UNKNOWN, 0, COLLECTION_NONE, 0, 0, false})

/*
 * Whether the pause that was logged just before lies inside this one. Up to JDK 12, Serial and CMS
 * log a full collection inside a young one, and CMS a remark's young collection inside the remark.
 */
static inline bool line_gc_encloses(const struct line_gc *gc, int64_t id, enum collection_kind kind,
				    int64_t ns)
{
	if (gc->id == NO_GC_ID || gc->id >= id || gc->ns < ns)
		return false;
	return kind == COLLECTION_FULL ? gc->kind == COLLECTION_YOUNG
				       : kind == COLLECTION_REMARK && gc->kind == COLLECTION_REMARK;
}

struct line_stall {
	int64_t ns;
	enum heap_wait heap_wait; /* HEAP_WAIT_NONE: it waited for JNI critical regions */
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
		struct line_gc gc;
		struct line_stall stall;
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

/* Nearly all lines of a trace-level log are. */
static inline bool line_is_about_thread(const struct log_line *line)
{
	return line->kind == LINE_RUNNING || line->kind == LINE_NOTICED ||
	       (line->kind >= LINE_POLL && line->kind <= LINE_UNBLOCKING);
}

static inline bool line_is_about_gc(const struct log_line *line)
{
	return line->kind >= LINE_GC_BEGUN && line->kind <= LAST_GC_LINE;
}

static inline bool line_is_detail(const struct log_line *line)
{
	return line->kind > LAST_ORDERED_LINE && line->kind <= LAST_DETAIL_LINE;
}

/* Whether it is the line that gives a safepoint's length. */
static inline bool line_ends_safepoint(const struct log_line *line)
{
	return line->kind == LINE_SUMMARY || line->kind == LINE_STATISTICS ||
	       line->kind == LINE_RELEASE;
}

/* Whether it is the line that gives a collection's length, or its heap if it made no pause. */
static inline bool line_ends_collection(const struct log_line *line)
{
	return line->kind == LINE_GC_PAUSE || line->kind == LINE_GC_ENDED ||
	       line->kind == LINE_CYCLE;
}

/* A phase that has no field of ours counts as time at the safepoint. */
static inline bool line_times_add_up(struct line_times *times, int64_t unknown_ns)
{
	int64_t rest = times->total_ns - times->reach_ns - MAX(times->cleanup_ns, 0) -
		       times->at_ns - MAX(times->leave_ns, 0);

	if (times->reach_ns < 0 || times->at_ns < 0 || rest < 0 || rest > unknown_ns)
		return false;
	times->at_ns += rest;
	return true;
}

/* How long before its stamp a safepoint began. */
static inline int64_t line_times_begun_ns(const struct line_times *times)
{
	return times->whole_ms ? 0 : MAX(times->total_ns, 0);
}

/* Whether a safepoint has room for collections of so long. Each figure is rounded. */
static inline bool line_times_hold(const struct line_times *times, int64_t ns)
{
	int64_t rounding_ns = times->whole_ms ? 3 * NS_PER_MS : 2 * NS_PER_US;

	return ns <= times->total_ns + times->total_ns / 100 + rounding_ns;
}

#define LOG_DROPS_ADVICE "so its log may lack safepoints: raise -XX:AsyncLogBufferSize"
