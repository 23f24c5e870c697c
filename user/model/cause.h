/* Why a thread took its time, and in which phase. docs/causes.md says what each means. */
#pragma once

#include "model/problem.h"

/* A time that the source cannot know. Views leave it out. */
#define NS_UNKNOWN INT64_C(-1)

/* Where two apply to one instant, the earlier wins. */
enum cause {
	CAUSE_STOPPED,
	CAUSE_THROTTLED,
	CAUSE_RUNQUEUE,
	CAUSE_RECLAIM,
	CAUSE_PAGE_FAULT,
	CAUSE_IO,
	CAUSE_PROBE,
	CAUSE_LOCK,
	CAUSE_BACKOFF,
	CAUSE_STOLEN,
	CAUSE_ASLEEP,
	CAUSE_COLLECTOR,
	CAUSE_RUNNING,
	CAUSE_UNEXPLAINED,
	CAUSE_COUNT
};

enum phase {
	PHASE_REQUEST,
	PHASE_REACH,
	PHASE_CLEANUP,
	PHASE_AT,
	PHASE_LEAVE,
	PHASE_RESUME,
	PHASE_COUNT
};

/* What is measured for each thread at each safepoint. */
enum metric {
	METRIC_ARRIVE,
	METRIC_RESUME,
	METRIC_STOPPED,
	METRIC_RUNQUEUE,
	METRIC_STALL, /* and at each of its waits outside one */
	METRIC_COUNT
};

struct cause_info {
	const char *name; /* as in the JSON */
	const char *meaning;
	/* A verdict reads: the thread, `verb`, the time, `object`, `joint`, the evidence. */
	const char *verb, *object, *joint;
	enum problem_kind problem; /* that its time is charged to, unless the evidence says more */
};

extern const struct cause_info causes[CAUSE_COUNT];

/* As in the JSON. */
extern const char *const phase_names[PHASE_COUNT];
extern const char *const metric_names[METRIC_COUNT];
/* For readers who do not know the JVM's names for them. */
extern const char *const phase_meanings[PHASE_COUNT];
