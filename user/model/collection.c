#include "model/collection.h"

const char *const collection_kind_names[COLLECTION_KIND_COUNT] = {
	[COLLECTION_YOUNG] = "young",	  [COLLECTION_MIXED] = "mixed",
	[COLLECTION_FULL] = "full",	  [COLLECTION_REMARK] = "remark",
	[COLLECTION_CLEANUP] = "cleanup", [COLLECTION_DEGENERATED] = "degenerated",
	[COLLECTION_PHASE] = "phase",	  [COLLECTION_CYCLE] = "cycle",
};

const char *const gc_phase_names[GC_PHASE_COUNT] = {
	[GC_COPY] = "copy",
	[GC_MARK] = "mark",
	[GC_COMPACT] = "compact",
	[GC_THREAD_STACKS] = "thread-stacks",
	[GC_ROOTS] = "roots",
	[GC_REMEMBERED_SET] = "remembered-set",
	[GC_REFERENCES] = "references",
	[GC_WEAK_TABLES] = "weak-tables",
	[GC_CLASS_UNLOADING] = "class-unloading",
	[GC_EVACUATION_FAILURE] = "evacuation-failure",
	[GC_CLEANUP] = "cleanup",
	[GC_IDLE] = "idle",
	[GC_OTHER] = "other",
};

const struct collection no_collection = {
	.heap_before_bytes = NS_UNKNOWN,
	.heap_after_bytes = NS_UNKNOWN,
	.heap_max_bytes = NS_UNKNOWN,
	.user_ns = NS_UNKNOWN,
	.sys_ns = NS_UNKNOWN,
};

struct collection collection_copy(struct arena *arena, const struct collection *collection)
{
	struct collection copy = *collection;

	copy.cause = arena_strdup(arena, copy.cause);
	copy.phases = arena_copy(arena, copy.phases, copy.phase_count, sizeof(*copy.phases));
	return copy;
}

int64_t collection_live_bytes(const struct collection *collection)
{
	/* These leave the young generation as it is, garbage and all. */
	if (collection->kind == COLLECTION_REMARK || collection->kind == COLLECTION_CLEANUP ||
	    collection->kind == COLLECTION_PHASE)
		return NS_UNKNOWN;
	return collection->live_bytes ?: collection->heap_after_bytes;
}
