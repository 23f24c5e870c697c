/*
 * Whether the heap is full, by what each collection leaves in it. Zero-initialise to start.
 *
 * It is full when 80% is live after a full collection, or after three others in a row. But
 * collectors keep reserves, and thrash well before that: so it is also full when 60% is live and
 * the whole heap has to be collected three times with next to no break.
 */
#pragma once

#include "model/diagnosis.h"

#define TREND_POINTS 16

enum fullness {
	HEAP_HAS_ROOM,
	HEAP_MAY_BE_FULL, /* the next collections will tell */
	HEAP_IS_FULL,
};

/* The lowest live size in each stretch of collections. Stretches double as the points run out. */
struct live_trend {
	int64_t floors[TREND_POINTS];
	size_t count;
	int64_t doublings, in_last;
};

struct heap_watch {
	enum fullness fullness;
	int crowded;	 /* collections in a row that left little room */
	int thrashing;	 /* collections of the whole heap in a row */
	int young_since; /* the last of those */
	int trusts_full; /* for so many more collections */
	int64_t live_bytes, max_bytes;
	bool knows_marked; /* ZGC has told what it marked */
	struct live_trend trend;
	struct heap_use use;
};

void heap_observe(struct heap_watch *heap, const struct collection *gc);
