/* Bytes to events. The bytes are untrusted. */
#pragma once

#include "recording/fields.h"

struct decoder {
	const uint8_t *at, *end; /* what is left of the current block */
	bool damaged;

	const char *written_by; /* the version of whystw */
	int64_t unknown_events;

	int64_t shift_ns; /* is added to each instant that is known */
	int64_t time_ns;  /* of the last event, as it was recorded */
	struct stored_type *types;
	size_t type_count;
	struct arena schema, arrays;
	size_t array_bytes;
};

enum decoded {
	DECODED_EVENT,
	DECODED_UNKNOWN, /* an event of a type that this version lacks */
	DECODED_END,
	DECODED_DAMAGE,
};

/* Starts a zeroed decoder that has been given its first block. False if that is damaged. */
bool decode_schema(struct decoder *decoder);
/* What the event points to lasts until the next call, and no longer than the block. */
enum decoded decode_event(struct decoder *decoder, struct event *event);
void decoder_free(struct decoder *decoder);
