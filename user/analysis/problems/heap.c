#include "analysis/problems/heap.h"

#define FULL_FROM 0.8
/* Live data that has grown by this much of the heap points to a leak. */
#define GROWTH 0.1

void heap_observe(struct heap_watch *heap, const struct collection *gc)
{
	struct heap_use *use = &heap->use;
	double live = (double)gc->heap_after_bytes, max = (double)gc->heap_max_bytes;

	/* Remark and cleanup leave the young generation as it is, garbage and all. */
	if (live < 0 || max <= 0 || gc->kind == COLLECTION_REMARK ||
	    gc->kind == COLLECTION_CLEANUP || gc->kind == COLLECTION_PHASE)
		return;
	if (!heap->has_first)
		use->first_live_bytes = gc->heap_after_bytes;
	heap->has_first = true;
	if (live < FULL_FROM * max) {
		heap->crowded = 0;
		heap->fullness = HEAP_HAS_ROOM;
		return;
	}
	heap->crowded = gc->kind == COLLECTION_FULL ? FULL_AFTER_RUN
						    : MIN(heap->crowded + 1, FULL_AFTER_RUN);
	heap->fullness = heap->crowded == FULL_AFTER_RUN ? HEAP_IS_FULL : HEAP_MAY_BE_FULL;
	if (heap->fullness != HEAP_IS_FULL)
		return;
	use->live_bytes = gc->heap_after_bytes;
	use->max_bytes = gc->heap_max_bytes;
	use->is_growing = live - (double)use->first_live_bytes >= GROWTH * max;
}
