/* What is known of one garbage collection, from the JVM's memory or from its log. */
#pragma once

#include "base/arena.h"
#include "model/cause.h"

/* Recordings hold the values of these two enums: append only. */
enum collection_kind {
	COLLECTION_NONE, /* it is no collection, or nothing is known of it */
	COLLECTION_YOUNG,
	COLLECTION_MIXED,
	COLLECTION_FULL,
	COLLECTION_REMARK,
	COLLECTION_CLEANUP,
	COLLECTION_DEGENERATED,
	COLLECTION_PHASE, /* a concurrent collector's short pause */
	COLLECTION_CYCLE, /* a concurrent collector's whole cycle, which is no pause */
	COLLECTION_KIND_COUNT
};

enum gc_phase {
	GC_COPY,
	GC_MARK,
	GC_COMPACT,
	GC_THREAD_STACKS,
	GC_ROOTS,
	GC_REMEMBERED_SET,
	GC_REFERENCES,
	GC_WEAK_TABLES,
	GC_CLASS_UNLOADING,
	GC_EVACUATION_FAILURE,
	GC_CLEANUP,
	GC_IDLE,
	GC_OTHER,
	GC_PHASE_COUNT
};

/* As in the JSON. */
extern const char *const collection_kind_names[COLLECTION_KIND_COUNT];
extern const char *const gc_phase_names[GC_PHASE_COUNT];

/* A phase's share of the pause: its time in all workers, divided by their number. */
struct gc_phase_time {
	uint8_t phase;
	int64_t ns;
};

/* Any int64_t here may be NS_UNKNOWN. */
struct collection {
	uint8_t kind;
	bool evacuation_failed;
	int32_t workers, busy_workers; /* 0: not known */
	const char *cause;	       /* in the log's own words; may be NULL */
	int64_t heap_before_bytes, heap_after_bytes, heap_max_bytes;
	/* What ZGC marked. It leaves far more, allocated while its cycle ran. 0: not known. */
	int64_t live_bytes;
	int64_t user_ns, sys_ns;	    /* the CPU time that its log gives */
	const struct gc_phase_time *phases; /* the largest first */
	size_t phase_count;
};

/* Nothing known. */
extern const struct collection no_collection;

struct collection collection_copy(struct arena *arena, const struct collection *collection);
/* The nearest to the live data that it tells of, or NS_UNKNOWN. */
int64_t collection_live_bytes(const struct collection *collection);
