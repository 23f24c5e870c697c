/* Each CPU's log of who has had it. The CPU alone writes it, and user space maps it to read. */
#pragma once

#include "bpf/shared/records.h"

/* A log's two series: how often each gets a turn at most, and how many it keeps. */
#define RECENT_GRAIN_NS 200000
#define RECENT_TURNS 1536
#define OLDER_GRAIN_NS 23000000 /* out of step with timers that tick in round numbers */
#define OLDER_TURNS 510

/* It began at the end of the one before. */
struct turn {
	__u64 end;
	__s32 pid, tid;	       /* both 0: idle. -1: outside the tracer's PID namespace */
	char comm[COMM_BYTES]; /* of the process */
};

struct cpu_log {
	__u64 recent_count, older_count; /* ever written */
	__u64 recent_due, older_due;	 /* by the clock of its run queue */
	__u64 run_queue;
	__u64 padding[3];
	struct turn recent[RECENT_TURNS], older[OLDER_TURNS];
};
