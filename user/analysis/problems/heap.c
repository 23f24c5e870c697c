#include "analysis/problems/heap.h"

#include "analysis/problems/operations.h"

#define CROWDED_FROM 0.8
#define THRASHES_FROM 0.6
#define FULL_AFTER_RUN 3
/* G1 has three young collections in each marking cycle even when it starts the next at once. */
#define YOUNG_IN_THRASHING 4
#define YOUNG_BETWEEN_FULL 2
#define TRUSTED_FOR 16 /* collections */

#define FEWEST_TREND_POINTS 8
/*
 * Of the heap: a leak adds this much from one quarter of the collections to the next, and in all.
 */
#define STEP 0.01
#define GROWTH 0.05

static void trend_add(struct live_trend *trend, int64_t bytes)
{
	if (trend->count && trend->in_last < INT64_C(1) << trend->doublings) {
		trend->floors[trend->count - 1] = MIN(trend->floors[trend->count - 1], bytes);
		trend->in_last++;
		return;
	}
	if (trend->count == TREND_POINTS) {
		for (size_t i = 0; i < TREND_POINTS / 2; i++)
			trend->floors[i] = MIN(trend->floors[2 * i], trend->floors[2 * i + 1]);
		trend->count = TREND_POINTS / 2;
		trend->doublings++;
	}
	trend->floors[trend->count++] = bytes;
	trend->in_last = 1;
}

static double floor_of_quarter(const struct live_trend *trend, size_t quarter)
{
	int64_t lowest = INT64_MAX;

	for (size_t i = quarter * trend->count / 4; i < (quarter + 1) * trend->count / 4; i++)
		lowest = MIN(lowest, trend->floors[i]);
	return (double)lowest;
}

/* A JVM that warms up grows too, but then stops. */
static enum live_data trend_of(const struct live_trend *trend, double max)
{
	double floors[4];

	if (trend->count < FEWEST_TREND_POINTS)
		return LIVE_DATA_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(floors); i++)
		floors[i] = floor_of_quarter(trend, i);
	if (floors[3] - floors[2] < STEP * max)
		return floors[3] - floors[1] < GROWTH * max ? LIVE_DATA_STEADY : LIVE_DATA_UNKNOWN;
	return floors[2] - floors[1] >= STEP * max && floors[3] - floors[0] >= GROWTH * max
		       ? LIVE_DATA_GROWING
		       : LIVE_DATA_UNKNOWN;
}

/* The other collectors fill the old generation with garbage by design, until a full collection. */
static bool tells_live_data(const struct collection *gc)
{
	return gc->kind != COLLECTION_YOUNG || (gc->cause && starts_with(gc->cause, "G1 "));
}

static void note_live(struct heap_watch *heap, const struct collection *gc, int64_t live)
{
	double share = (double)live / (double)gc->heap_max_bytes;

	/* A log that does not state the limit gives the largest size so far. */
	if (gc->heap_max_bytes > heap->max_bytes)
		heap->crowded = heap->thrashing = 0;
	heap->max_bytes = gc->heap_max_bytes;
	if (share < CROWDED_FROM)
		heap->crowded = 0;
	if (share < THRASHES_FROM)
		heap->thrashing = 0;
	if (!tells_live_data(gc))
		return;
	/* The others leave garbage too, so a recent full collection knows better. */
	if (gc->kind == COLLECTION_FULL)
		heap->trusts_full = TRUSTED_FOR;
	else if (heap->trusts_full)
		heap->trusts_full--;
	if (gc->kind == COLLECTION_FULL || !heap->trusts_full || live < heap->live_bytes)
		heap->live_bytes = live;
	trend_add(&heap->trend, live);
	if ((double)heap->live_bytes >= CROWDED_FROM * (double)heap->max_bytes)
		heap->crowded = gc->kind == COLLECTION_FULL
					? FULL_AFTER_RUN
					: MIN(heap->crowded + 1, FULL_AFTER_RUN);
}

static bool is_a_break(struct heap_watch *heap, const struct collection *gc)
{
	int most = tells_live_data(gc) ? YOUNG_IN_THRASHING : YOUNG_BETWEEN_FULL;

	if (collection_was_requested(gc))
		return true;
	return (gc->kind == COLLECTION_YOUNG || gc->kind == COLLECTION_MIXED) &&
	       ++heap->young_since > most;
}

static void note_thrashing(struct heap_watch *heap, const struct collection *gc)
{
	bool is_of_whole_heap = gc->kind == COLLECTION_FULL || gc->kind == COLLECTION_REMARK;

	if (!heap->thrashing && !is_of_whole_heap)
		return;
	if (is_a_break(heap, gc)) {
		heap->thrashing = 0;
	} else if (is_of_whole_heap) {
		heap->young_since = 0;
		if (heap->max_bytes &&
		    (double)heap->live_bytes >= THRASHES_FROM * (double)heap->max_bytes)
			heap->thrashing = MIN(heap->thrashing + 1, FULL_AFTER_RUN);
	}
}

void heap_observe(struct heap_watch *heap, const struct collection *gc)
{
	int64_t live = collection_live_bytes(gc);

	heap->knows_marked |= gc->live_bytes;
	if (live >= 0 && gc->heap_max_bytes > 0 && (gc->live_bytes || !heap->knows_marked))
		note_live(heap, gc, live);
	note_thrashing(heap, gc);

	int run = MAX(heap->crowded, heap->thrashing);

	heap->fullness = run == FULL_AFTER_RUN ? HEAP_IS_FULL
			 : run		       ? HEAP_MAY_BE_FULL
					       : HEAP_HAS_ROOM;
	if (heap->fullness == HEAP_IS_FULL)
		heap->use =
			(struct heap_use){heap->trend.floors[0], heap->live_bytes, heap->max_bytes,
					  trend_of(&heap->trend, (double)heap->max_bytes)};
}
