/* Reads the packed numbers that HotSpot keeps scopes, line numbers and fields in. */
#pragma once

#include "jvm/internal.h"

struct stream {
	const struct jvm *jvm;
	uint64_t next_read;
	size_t at, size;
	bool has_failed; /* from then on it gives zeros */
	uint8_t buffer[64];
};

static inline struct stream stream_at(const struct jvm *jvm, uint64_t address)
{
	return (struct stream){.jvm = jvm, .next_read = address};
}

uint8_t stream_byte(struct stream *stream);
uint32_t stream_unsigned(struct stream *stream);
int32_t stream_signed(struct stream *stream);
