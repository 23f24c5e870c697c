/* The events of stall_events.h. */
#include "recording/fields.h"

#define FIELD_TIME(type, member) FIELD_RANGE(type, member, 0, AMOUNT_MAX)

static const struct field watched_fields[] = {
	FIELD_TIME(struct event_stalls_watched, threshold_ns),
};
FIELD_TABLE(watched, struct event_stalls_watched);

static const struct field waited_fields[] = {
	FIELD_SIGNED(struct event_waited, tid),
	FIELD_ENUM(struct event_waited, kind, STALL_KIND_COUNT - 1),
	FIELD_ENUM(struct event_waited, heap_wait, HEAP_WAIT_COUNT - 1),
	FIELD_BOOL(struct event_waited, before_trace),
	FIELD_INSTANT(struct event_waited, begin_ns),
	FIELD_INSTANT(struct event_waited, end_ns),
	FIELD_UNSIGNED(struct event_waited, lock),
	FIELD_TEXT_OR_NULL(struct event_waited, subject),
	FIELD_TEXT_OR_NULL(struct event_waited, virtual_thread),
	FIELD_STRUCT(struct event_waited, sleep, sleep_table),
	FIELD_TIME(struct event_waited, queued_ns),
	FIELD_TIME(struct event_waited, own_ns),
	FIELD_SIGNED(struct event_waited, cpu),
	FIELD_UNSIGNED(struct event_waited, quota_cgroup),
};
FIELD_TABLE(waited, struct event_waited);

static const struct field span_fields[] = {
	FIELD_INSTANT(struct holder_span, begin_ns),
	FIELD_INSTANT(struct holder_span, end_ns),
	FIELD_ENUM(struct holder_span, state, HOLDER_STATE_COUNT - 1),
	FIELD_STRUCT(struct holder_span, sleep, sleep_table),
};
FIELD_TABLE(span, struct holder_span);

static const struct field held_fields[] = {
	FIELD_SIGNED(struct event_held, tid),
	FIELD_UNSIGNED(struct event_held, lock),
	FIELD_INSTANT(struct event_held, begin_ns),
	FIELD_TEXT_OR_NULL(struct event_held, virtual_thread),
	FIELD_ARRAY(struct event_held, spans, span_count, span_table),
	FIELD_INSTANT(struct event_held, known_from_ns),
};
FIELD_TABLE(held, struct event_held);

static const struct field whereabouts_fields[] = {
	FIELD_SIGNED(struct event_whereabouts, tid),
	FIELD_INSTANT(struct event_whereabouts, at_ns),
	FIELD_ARRAY(struct event_whereabouts, frames, depth, frame_table),
};
FIELD_TABLE(whereabouts, struct event_whereabouts);

static const struct field load_fields[] = {
	FIELD_RANGE(struct event_load, working, 0, INT32_MAX),
	FIELD_TIME(struct event_load, queued_ns),
	FIELD_TIME(struct event_load, collector_ran_ns),
	FIELD_TIME(struct event_load, collector_deprived_ns),
};
FIELD_TABLE(load, struct event_load);

const struct event_format stall_formats[] = {
	{EVENT_STALLS_WATCHED, "stalls_watched", &watched_table},
	{EVENT_WAITED, "waited", &waited_table},
	{EVENT_HELD, "held", &held_table},
	{EVENT_WHEREABOUTS, "whereabouts", &whereabouts_table},
	{EVENT_LOAD, "load", &load_table},
	{0},
};
