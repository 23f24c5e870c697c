/* Why a thread is off its CPU. Recordings hold these enums' values: append only. */
#pragma once

#include "base/util.h"

enum sleep_kind {
	SLEEP_NONE, /* on a CPU, or runnable */
	SLEEP_OTHER,
	SLEEP_TIMER,
	SLEEP_FUTEX,
	SLEEP_KERNEL_LOCK,
	SLEEP_IO,
	SLEEP_FILE_FAULT,
	SLEEP_SWAP_FAULT,
	SLEEP_ANONYMOUS_FAULT,
	SLEEP_RECLAIM,
	SLEEP_SIGNAL,
	SLEEP_DEBUGGER,
	SLEEP_FREEZER,
	SLEEP_MOVED_FAULT,
	SLEEP_PROBE, /* at a breakpoint, while a probe on that library is attached or detached */
	SLEEP_KIND_COUNT
};

/* What the file or lock is to the JVM. */
enum sleep_role {
	ROLE_NONE,
	ROLE_PERF_DATA,
	ROLE_LOG,
	ROLE_IN_MEMORY, /* a mapped file on tmpfs or hugetlbfs */
	ROLE_STREAM,	/* a pipe, socket or terminal */
	ROLE_OUTPUT,	/* one that is its stdout or stderr */
	ROLE_HEAP_FILE, /* ZGC keeps its heap in a file, which one thread at a time may grow */
	ROLE_COUNT
};

struct sleep_reason {
	uint8_t kind, role;
	/* The file, the lock, the frozen cgroup, or the process that stopped it. May be NULL. */
	const char *subject;
	int32_t pid;	/* of that process; 0: not known */
	uint8_t signal; /* that stopped it; 0: not known. With no subject, its terminal sent it */
};
