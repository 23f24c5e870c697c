/*
 * What the probes see. Part of event.h.
 *
 * The scheduler is only watched inside a JVM's window: from the moment its VM thread is woken until
 * it sleeps again outside a safepoint and every stopped thread has resumed. What a thread did
 * before its first event in a window follows from that event. Recordings hold these enums' values:
 * append only.
 */
#pragma once

#include "model/frame.h"
#include "model/kind.h"
#include "model/process_names.h"
#include "model/sleep.h"

/* How far the VM thread has got with a safepoint. */
enum stage {
	STAGE_NONE,
	STAGE_ARMING,
	STAGE_ARMED,
	STAGE_SYNCHRONIZED,
	STAGE_RELEASED,
};

/* Counters that only grow. The difference of two readings tells what a run was spent on. */
struct run_counters {
	uint32_t faults, major_faults;
	uint32_t user_us, system_us;
	uint32_t stolen_us; /* of the CPU, not of the thread */
};

/* Who a thread is: before its first event, and again when that changes. */
struct event_thread {
	int32_t tid, ns_tid;
	const char *name;
	bool is_vm_thread;
};

struct event_thread_gone {
	int32_t tid;
};

struct event_window {
	bool open;
};

/* For a safepoint that was open at attach, the event's time is its begin stamp, in the past. */
struct event_begin {
	uint8_t kind; /* enum episode_kind */
	/* Tells it from the JVM's other open ones of its kind. Safepoints count up from 1. */
	uint64_t id;
	int32_t tid; /* who runs it: the VM thread, or a handshake's requester */
	bool before_trace;
	const char *operation; /* if known yet */
};

/* The JVM's own stamps, or 0. The event's time is when they were read. */
struct event_end {
	uint8_t kind;
	uint64_t id;
	int32_t tid; /* who ran it; 0: not known */
	/* Every thread had stopped before the trace began, and this JVM does not show when. */
	bool synced_before_trace;
	const char *operation;
	int64_t begin_ns, sync_ns, cleanup_ns, leave_ns, end_ns;
};

/* An episode has been open for long: its stamps so far. */
struct event_still_open {
	struct event_end stamps;
};

/* A thread reached the safepoint's barrier, or polled and found a handshake. */
struct event_block {
	int32_t tid;
	bool awaited;
	uint8_t kind; /* of the episode; the thread does not know which one of that kind */
};

/* The thread that runs a safepoint or a handshake looked at those that it waits for. */
struct event_check {
	int32_t tid;
	const int32_t *tids; /* those that are newly awaited; negated, those that no longer are */
	size_t count;
};

struct event_switch_out {
	int32_t tid, cpu;
	uint8_t stage; /* for the thread that runs the safepoint */
	struct sleep_reason sleep;
	struct run_counters counters;
	int64_t ran_ns; /* since it last got a CPU, by the scheduler's own account; may be
			   NS_UNKNOWN */
	bool yielded;	/* it is runnable, and gave up its CPU itself */
};

struct event_switch_in {
	int32_t tid, cpu;
	int8_t nice;
	/* The CPUs that it may use: how many, and those among the 64 that `cpu` is one of. */
	uint16_t allowed_count;
	uint64_t allowed;
	uint64_t cgroup;     /* that holds its CPU quota, if it has been throttled; else 0 */
	int64_t queued_ns;   /* for this long it waited on `cpu` itself; 0: not known */
	uint32_t migrations; /* between CPUs, in its life */
	struct run_counters counters;
};

struct event_wake {
	int32_t tid;
	int32_t waker_tid; /* a thread of the same JVM that released what it waited for, or 0 */
	uint8_t stage;	   /* where the waker runs the safepoint */
	struct sleep_reason sleep;
	int32_t last_cpu;
	uint32_t migrations;
};

/* A look at a thread from outside, with no change of state. */
struct event_status {
	struct event_switch_in place; /* the CPU that it is on, or waits for */
	bool on_cpu;
	struct sleep_reason sleep;
	/*
	 * It is spinning on sched_yield, while another thread has waited for a CPU since then. Or
	 * 0.
	 */
	int64_t idle_since_ns;
};

/* Who had a CPU from `begin_ns` until now. Where two of these overlap, the earlier event holds. */
struct event_cpu_use {
	int32_t cpu;
	int32_t pid, tid; /* both 0: idle. -1: outside the tracer's PID namespace */
	int64_t begin_ns;
	const char *name;
	struct process_names names; /* may be left out of a process's first few */
};

/* A cgroup's quota held its threads on one CPU. */
struct event_throttle {
	uint64_t cgroup;
	int32_t cpu;
	int64_t begin_ns, end_ns;
	int64_t quota_ns, period_ns;
	const char *path;
};

/* Direct reclaim or compaction, which ended at the event's time. */
struct event_reclaim {
	int32_t tid;
	int64_t begin_ns;
	bool compaction;
	const char *cgroup; /* NULL: the whole host was short of memory */
};

/* Where a thread was, at some instant since the safepoint began. */
struct event_sample {
	int32_t tid;
	bool in_fault;
	const struct frame *frames;
	size_t depth;
	const char *virtual_thread; /* that it carries; may be NULL */
};

#define TRACED_EVENT_TYPES                                                                       \
	EVENT_THREAD, EVENT_THREAD_GONE, EVENT_WINDOW, EVENT_BEGIN, EVENT_END, EVENT_STILL_OPEN, \
		EVENT_BLOCK, EVENT_CHECK, EVENT_SWITCH_OUT, EVENT_SWITCH_IN, EVENT_WAKE,         \
		EVENT_STATUS, EVENT_CPU_USE, EVENT_THROTTLE, EVENT_RECLAIM, EVENT_SAMPLE

#define TRACED_EVENT_MEMBERS                  \
	struct event_thread thread;           \
	struct event_thread_gone thread_gone; \
	struct event_window window;           \
	struct event_begin begin;             \
	struct event_end end;                 \
	struct event_still_open still_open;   \
	struct event_block block;             \
	struct event_check check;             \
	struct event_switch_out switch_out;   \
	struct event_switch_in switch_in;     \
	struct event_wake wake;               \
	struct event_status status;           \
	struct event_cpu_use cpu_use;         \
	struct event_throttle throttle;       \
	struct event_reclaim reclaim;         \
	struct event_sample sample
