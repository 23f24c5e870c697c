#include "jvm/hotspot/stream.h"

/* From this release on, each byte is stored one higher, so that none is 0. Nothing else tells. */
#define FIRST_WITHOUT_ZEROS 20
#define FIRST_CONTINUED 192
#define MAX_BYTES 5

uint8_t stream_byte(struct stream *stream)
{
	if (stream->at == stream->size) {
		/* Aligned, so that a read never runs into a page that the data does not reach. */
		stream->size = sizeof(stream->buffer) - stream->next_read % sizeof(stream->buffer);
		stream->has_failed |= !memory_read(stream->jvm->memory, stream->next_read,
						   stream->buffer, stream->size);
		stream->next_read += stream->size;
		stream->at = 0;
	}

	uint8_t byte = stream->buffer[stream->at++];

	return stream->has_failed ? 0 : byte;
}

/* UNSIGNED5 of the Pack200 specification: base 64, low digits first, high bytes say "more". */
uint32_t stream_unsigned(struct stream *stream)
{
	uint32_t excess = stream->jvm->info.feature >= FIRST_WITHOUT_ZEROS, value = 0;

	for (int i = 0; i < MAX_BYTES; i++) {
		uint32_t byte = stream_byte(stream);

		if (byte < excess) {
			stream->has_failed = true;
			return 0;
		}
		value += (byte - excess) << 6 * i;
		if (byte < FIRST_CONTINUED)
			break;
	}
	return value;
}

int32_t stream_signed(struct stream *stream)
{
	uint32_t value = stream_unsigned(stream);

	return (int32_t)(value >> 1 ^ -(value & 1));
}
