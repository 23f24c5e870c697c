/* A problem is something that one change would cure. docs/diagnosis.md explains each. */
#pragma once

#include "base/util.h"

enum problem_kind {
	PROBLEM_UNEXPLAINED,
	PROBLEM_NO_POLL,
	PROBLEM_CPU_QUOTA,
	PROBLEM_MEMORY_PRESSURE,
	PROBLEM_NEIGHBOUR,
	PROBLEM_CPU_STARVED,
	PROBLEM_STOPPED,
	PROBLEM_PAGE_FAULTS,
	PROBLEM_BLOCKED_IO,
	PROBLEM_STOLEN,
	PROBLEM_TRACER,
	PROBLEM_CONTENTION,
	PROBLEM_HEAP_FULL,
	PROBLEM_ALLOCATION_RATE,
	PROBLEM_EXPLICIT_GC,
	PROBLEM_OPERATION,
	PROBLEM_METASPACE,
	PROBLEM_HUMONGOUS,
	PROBLEM_GC_WORK,
	PROBLEM_OFF_CPU,
	PROBLEM_MASS_DEOPTIMIZATION,
	PROBLEM_CLASS_UNLOADING,
	PROBLEM_SAFEPOINT_STORM,
	PROBLEM_HANDSHAKE_STORM,
	PROBLEM_COUNT
};

struct problem_info {
	const char *name;  /* as in the JSON; that of its finding, if it is one */
	const char *title; /* opens its sentence */
};

extern const struct problem_info problems[PROBLEM_COUNT];
