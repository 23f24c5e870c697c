/* What the writer and the reader agree on. docs/recordings.md has the grammar. */
#pragma once

#include <zlib.h>

#include "base/util.h"

/* As in PNG, the line ends show whether a terminal or a text transfer has changed the file. */
#define RECORDING_NAME "\x89whystw"
#define RECORDING_MAGIC RECORDING_NAME "\r\n\x1a\n"
#define RECORDING_VERSION 2

#define RECORDING_TEXT_MAX 65535
#define RECORDING_ARRAY_MAX 262144
/* Of a block, before and after compression. */
#define RECORDING_BLOCK_MAX (4 << 20)

/* An event starts with a tag: its type's place in the schema, from 1. This one ends the file. */
#define RECORDING_END_TAG 0

struct file_header {
	char magic[sizeof(RECORDING_MAGIC) - 1];
	uint8_t version;
};

/* Little-endian. The payload continues one raw deflate stream up to a sync flush. */
struct block_header {
	uint32_t packed_size, size;
	uint32_t checksum;
};

/* Seeded with the previous block's, so that a missing or repeated block shows too. */
static inline uint32_t block_checksum(uint32_t previous, const void *packed, size_t size)
{
	return (uint32_t)crc32_z(previous, packed, size);
}

/* Differences wrap around, so that any two values have one. */
static inline uint64_t zigzag(uint64_t value)
{
	return (value << 1) ^ -(value >> 63);
}

static inline uint64_t unzigzag(uint64_t value)
{
	return (value >> 1) ^ -(value & 1);
}

/*
 * Its own inverse. Gives the instant 0, which means "none", the short code of a difference of -1.
 */
static inline uint64_t swap_zero_instant(uint64_t code, int64_t time_ns)
{
	uint64_t code_of_zero = zigzag(-(uint64_t)time_ns);

	if (code == code_of_zero)
		return 1;
	return code == 1 ? code_of_zero : code;
}
