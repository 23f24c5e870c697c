/* The events of operation_events.h. */
#include "recording/fields.h"

static const struct field phase_fields[] = {
	FIELD_ENUM(struct gc_phase_time, phase, GC_PHASE_COUNT - 1),
	FIELD_RANGE(struct gc_phase_time, ns, 0, AMOUNT_MAX),
};
FIELD_TABLE(phase, struct gc_phase_time);

static const struct field collection_fields[] = {
	FIELD_ENUM(struct collection, kind, COLLECTION_KIND_COUNT - 1),
	FIELD_BOOL(struct collection, evacuation_failed),
	FIELD_RANGE(struct collection, workers, 0, INT16_MAX),
	FIELD_RANGE(struct collection, busy_workers, 0, INT16_MAX),
	FIELD_TEXT_OR_NULL(struct collection, cause),
	FIELD_AMOUNT(struct collection, heap_before_bytes),
	FIELD_AMOUNT(struct collection, heap_after_bytes),
	FIELD_AMOUNT(struct collection, heap_max_bytes),
	FIELD_RANGE(struct collection, live_bytes, 0, AMOUNT_MAX),
	FIELD_AMOUNT(struct collection, user_ns),
	FIELD_AMOUNT(struct collection, sys_ns),
	FIELD_ARRAY(struct collection, phases, phase_count, phase_table),
};
SHARED_FIELD_TABLE(collection, struct collection);

static const struct field collected_fields[] = {
	FIELD_UNSIGNED(struct event_collected, id),
	FIELD_STRUCT(struct event_collected, gc, collection_table),
};
FIELD_TABLE(collected, struct event_collected);

static const struct field requested_fields[] = {
	FIELD_UNSIGNED(struct event_requested, id),
	FIELD_SIGNED(struct event_requested, tid),
	FIELD_ARRAY(struct event_requested, frames, depth, frame_table),
	FIELD_TEXT_OR_NULL(struct event_requested, process),
	FIELD_SIGNED(struct event_requested, pid),
};
FIELD_TABLE(requested, struct event_requested);

const struct event_format operation_formats[] = {
	{EVENT_COLLECTED, "collected", &collected_table},
	{EVENT_REQUESTED, "requested", &requested_table},
	{0},
};
