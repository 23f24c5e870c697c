/* The event of figures_events.h. */
#include "recording/fields.h"

static const struct field time_fields[] = {
	FIELD_ENUM(struct summed_time, which, TIME_COUNT - 1),
	FIELD_RANGE(struct summed_time, ns, 0, AMOUNT_MAX),
};
FIELD_TABLE(time, struct summed_time);

static const struct field requester_fields[] = {
	FIELD_RANGE(struct requester, tid, 0, INT32_MAX),
	FIELD_TEXT_OR_NULL(struct requester, thread),
	FIELD_ARRAY(struct requester, stack, depth, frame_table),
	FIELD_TEXT_OR_NULL(struct requester, process),
	FIELD_SIGNED(struct requester, pid),
};
FIELD_TABLE(requester, struct requester);

static const struct field group_fields[] = {
	FIELD_KIND(struct figures),
	FIELD_RANGE(struct figures, count, 0, MOST_EPISODES_IN_FIGURES),
	FIELD_TEXT_OR_NULL(struct figures, operation),
	FIELD_ARRAY(struct figures, times, time_count, time_table),
	FIELD_STRUCT(struct figures, requester, requester_table),
	FIELD_STRUCT(struct figures, gc, collection_table),
};
FIELD_TABLE(group, struct figures);

static const struct field figures_fields[] = {
	FIELD_INSTANT(struct event_figures, first_ns),
	FIELD_INSTANT(struct event_figures, last_ns),
	FIELD_ARRAY(struct event_figures, groups, group_count, group_table),
};
FIELD_TABLE(figures, struct event_figures);

const struct event_format figures_formats[] = {
	{EVENT_FIGURES, "figures", &figures_table},
	{0},
};
