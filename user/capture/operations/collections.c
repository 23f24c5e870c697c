/* A collection's kind, cause and heap. */
#include "capture/operations/internal.h"

/* The figures are the JVM's word, so one that the heap could not hold is left out. */
static int64_t plausible(const struct collection *gc, uint64_t bytes)
{
	/* A failed copy is counted in both places until the full collection that follows. */
	return gc->heap_max_bytes > 0 && bytes / 2 <= (uint64_t)gc->heap_max_bytes ? (int64_t)bytes
										   : NS_UNKNOWN;
}

static struct collection start_collection(const struct operations *operations,
					  enum collection_kind kind)
{
	struct collection gc = no_collection;

	gc.kind = kind;
	gc.heap_max_bytes = collector_layout(operations->collector)->heap_max_bytes;
	return gc;
}

/* Whether that collection is news. It is not afterwards. */
static bool take(struct operations *operations, enum manager manager,
		 const struct collected *collected)
{
	if (collected[manager].number <= operations->numbers[manager])
		return false;
	operations->numbers[manager] = collected[manager].number;
	return true;
}

void cycles_report(struct operations *operations, const struct collected *collected, int64_t time)
{
	for (int manager = 0; manager < MANAGER_COUNT; manager++) {
		if (!take(operations, manager, collected))
			continue;

		struct collection gc = start_collection(operations, COLLECTION_CYCLE);

		gc.cause = collector_logged_cause(operations->collector, COLLECTION_CYCLE,
						  operations->cycle_causes[manager]);
		gc.heap_before_bytes = plausible(&gc, collected[manager].before);
		gc.heap_after_bytes = plausible(&gc, collected[manager].after);
		gc.live_bytes = collector_live_bytes(operations->collector);
		target_emit(operations->target, &(struct event){.collected = {0, gc}},
			    EVENT_COLLECTED, time);
	}
}

/*
 * Generational ZGC's minor cycles run inside its major ones, and overwrite their cause meanwhile.
 * So there a cycle's cause is the one that its first pause saw.
 */
static const char *cause_of_cycle(struct operations *operations, const char *name)
{
	bool is_generational = collector_layout(operations->collector)->last_stat[MANAGER_FULL];
	bool is_old = strstr(name, "Old");

	if (!is_generational || strstr(name, "MarkStart")) {
		operations->latest_cycle = is_generational && is_old ? MANAGER_FULL : MANAGER_YOUNG;
		memcpy(operations->cycle_causes[operations->latest_cycle], operations->record.cause,
		       CAUSE_BYTES);
	}
	return collector_logged_cause(
		operations->collector, COLLECTION_PHASE,
		operations->cycle_causes[is_generational && is_old ? MANAGER_FULL
								   : operations->latest_cycle]);
}

static void describe_uncounted(struct operations *operations, const char *name,
			       struct collection *gc)
{
	const struct collector_layout *layout = collector_layout(operations->collector);
	const struct record_operation *record = &operations->record;

	*gc = start_collection(operations, collector_kind_of_pause(operations->collector, name,
								   (const uint64_t *)record->object,
								   OPERATION_WORDS));
	if (gc->kind && collector_is_concurrent(layout))
		gc->cause = cause_of_cycle(operations, name);
	if (layout->heap_used && gc->kind != COLLECTION_PHASE)
		gc->heap_after_bytes = plausible(gc, record->heap_used);
}

/* One pause may hold a young collection and then a full one. Its cause is that of the first. */
static void describe_counted(const struct operations *operations, bool has_young, bool has_full,
			     struct collection *gc)
{
	const struct collected *young = &operations->record.collected[MANAGER_YOUNG];
	const struct collected *full = &operations->record.collected[MANAGER_FULL];

	*gc = start_collection(operations, has_full ? COLLECTION_FULL : COLLECTION_YOUNG);
	gc->cause = collector_logged_cause(operations->collector,
					   has_young ? COLLECTION_YOUNG : COLLECTION_FULL,
					   operations->record.cause);
	gc->heap_before_bytes = plausible(gc, (has_young ? young : full)->before);
	gc->heap_after_bytes = plausible(gc, (has_full ? full : young)->after);
	/* Parallel and Serial empty eden unless they fail, or do not even try. */
	gc->evacuation_failed = has_young && young->eden_after && young->after != young->before &&
				collector_layout(operations->collector)->type != COLLECTOR_G1;
}

void collection_describe(struct operations *operations, const struct event_end *end,
			 struct described *described)
{
	uint64_t numbers[MANAGER_COUNT] = {0};

	/* A concurrent collector's were taken as cycles. */
	for (int manager = 0; manager < MANAGER_COUNT; manager++)
		if (take(operations, manager, operations->record.collected))
			numbers[manager] = operations->numbers[manager];
	if (numbers[MANAGER_YOUNG] || numbers[MANAGER_FULL])
		describe_counted(operations, numbers[MANAGER_YOUNG], numbers[MANAGER_FULL],
				 &described->gc);
	else
		describe_uncounted(operations, end->operation, &described->gc);
	if (described->gc.kind)
		phases_describe(operations, end, numbers, described);
}
