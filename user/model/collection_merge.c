#include "model/collection_merge.h"

/* A safepoint goes by the most thorough collection in it. */
static int thoroughness(enum collection_kind kind)
{
	return kind == COLLECTION_FULL ? 2 : kind != COLLECTION_YOUNG;
}

static int64_t add_if_known(int64_t a_ns, int64_t b_ns)
{
	return a_ns == NS_UNKNOWN || b_ns == NS_UNKNOWN ? NS_UNKNOWN : add_saturating(a_ns, b_ns);
}

void collection_append(struct collection *gc, const struct collection *later)
{
	if (thoroughness(later->kind) > thoroughness(gc->kind))
		gc->kind = later->kind;
	gc->evacuation_failed |= later->evacuation_failed;
	gc->heap_after_bytes = later->heap_after_bytes;
	gc->heap_max_bytes = MAX(gc->heap_max_bytes, later->heap_max_bytes);
	gc->user_ns = add_if_known(gc->user_ns, later->user_ns);
	gc->sys_ns = add_if_known(gc->sys_ns, later->sys_ns);
}

static void fill(int64_t *figure, int64_t logged)
{
	if (*figure == NS_UNKNOWN)
		*figure = logged;
}

void collection_complete(struct collection *gc, const struct collection *logged)
{
	/* From outside, a mixed collection looks like a young one. */
	if (gc->kind == COLLECTION_NONE ||
	    (gc->kind == COLLECTION_YOUNG && logged->kind == COLLECTION_MIXED))
		gc->kind = logged->kind;
	gc->evacuation_failed |= logged->evacuation_failed;
	gc->workers = gc->workers ?: logged->workers;
	gc->cause = gc->cause ?: logged->cause;
	fill(&gc->heap_before_bytes, logged->heap_before_bytes);
	fill(&gc->heap_after_bytes, logged->heap_after_bytes);
	fill(&gc->heap_max_bytes, logged->heap_max_bytes);
	fill(&gc->user_ns, logged->user_ns);
	fill(&gc->sys_ns, logged->sys_ns);
	if (!gc->phase_count) {
		gc->phases = logged->phases;
		gc->phase_count = logged->phase_count;
	}
}
