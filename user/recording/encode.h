/* Events to bytes. */
#pragma once

#include "base/text.h"
#include "recording/fields.h"

struct encoder {
	struct text bytes;
	int64_t time_ns; /* of the last event */
	const struct field_table *tables[EVENT_TYPE_COUNT];
};

/* Starts a zeroed encoder with the names of all event types and fields. */
void encode_schema(struct encoder *encoder);
/* False, with nothing added, for an event past the format's limits. */
bool encode_event(struct encoder *encoder, const struct event *event);
void encode_end(struct encoder *encoder);
