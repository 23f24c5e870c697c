/* A JVM's garbage collector: where it accounts for its collections, and how it spent the last. */
#pragma once

#include "jvm/jvm.h"
#include "model/collection.h"

enum collector_type {
	COLLECTOR_UNKNOWN,
	COLLECTOR_G1,
	COLLECTOR_PARALLEL,
	COLLECTOR_SERIAL,
	COLLECTOR_Z,
	COLLECTOR_SHENANDOAH,
};

/*
 * Each has the figures that GarbageCollectorMXBean.getLastGcInfo() gives. A concurrent collector's
 * count its cycles, and only generational ZGC has the second.
 */
enum manager {
	MANAGER_YOUNG,
	MANAGER_FULL,
	MANAGER_COUNT
};

/* An address of 0 is not known. */
struct collector_layout {
	uint8_t type;
	uint64_t last_stat[MANAGER_COUNT]; /* each points to a GCStatInfo */
	uint32_t first_pool, pool_count;   /* the heap's, in its arrays. Eden is the first */
	uint64_t cause;			   /* text */
	uint64_t heap_used;		   /* in bytes, for pauses that no manager counts */
	int64_t heap_max_bytes;
};

/* What a manager says of its last collection. */
struct collection_stat {
	uint64_t number; /* from 1 */
	uint64_t before_bytes, after_bytes, eden_after_bytes;
};

/* The time in each phase, and what follows from it. */
struct phase_times {
	int64_t ns[GC_PHASE_COUNT];
	int32_t workers, busy_workers;
	bool evacuation_failed;
};

struct collector;

/* The VM must be up. Never fails: what is not found stays 0 in the layout. */
struct collector *collector_open(struct jvm *jvm);
void collector_close(struct collector *collector);
const struct collector_layout *collector_layout(const struct collector *collector);

static inline bool collector_is_concurrent(const struct collector_layout *layout)
{
	return layout->type == COLLECTOR_Z || layout->type == COLLECTOR_SHENANDOAH;
}

bool collector_last_stat(struct collector *collector, enum manager manager,
			 struct collection_stat *stat);
/*
 * The phases of a manager's collection `number`, by the collector's own timers. False where it has
 * none, or a later collection has begun to overwrite them.
 */
bool collector_timed_phases(struct collector *collector, enum manager manager, uint64_t number,
			    struct phase_times *times);

/* What ZGC found alive when it last marked; 0 for another collector, or if it is not known. */
int64_t collector_live_bytes(struct collector *collector);

/* Whether libjvm.so has the symbols that the next function needs. */
bool collector_can_name_phases(struct collector *collector);
/*
 * The phase of a thread with this pc and these return addresses, or -1 if it does no work for the
 * pause. `leaf_caller` is what the return address would be if the innermost function had no frame.
 */
int collector_phase_of_stack(struct collector *collector, const uint64_t *pcs, size_t depth,
			     uint64_t leaf_caller);

/* How many of them were really busy, if this share of their time went into looking for work. */
static inline int32_t busy_workers(int32_t workers, double idle_share)
{
	return MAX((int32_t)(workers * (1 - MIN(idle_share, 1)) + 0.5), 1);
}

/*
 * The kind of a pause that no manager counts, from its operation's name and first words.
 * COLLECTION_NONE for an operation that is not the collector's.
 */
enum collection_kind collector_kind_of_pause(const struct collector *collector, const char *name,
					     const uint64_t *object, size_t words);
/* The JVM's text for the cause of a pause that began with this kind, as its log would have it. */
const char *collector_logged_cause(const struct collector *collector, enum collection_kind first,
				   const char *cause);
