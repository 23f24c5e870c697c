/* Recognises a recording, and checks and unpacks its blocks. */
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/diag.h"
#include "recording/format.h"
#include "recording/recording.h"
#include "recording/replay.h"

#define NAME_SIZE (sizeof(RECORDING_NAME) - 1)

#define CUT "was cut short (whystw was killed, the disk was full, or the copy is incomplete)"
#define DAMAGED "is damaged"

struct reader {
	struct source *source;
	z_stream inflater;
	uint32_t checksum;
	/* Of RECORDING_BLOCK_MAX bytes, of which only the pages in use take memory. */
	uint8_t *packed, *block;
};

/* Even one that is cut within its name. */
bool recording_is(const struct source *source)
{
	return source->ahead_count &&
	       !memcmp(source->ahead, RECORDING_NAME, MIN(source->ahead_count, NAME_SIZE));
}

/* These return what is wrong with the recording, or NULL. */

static const char *read_exactly(struct reader *reader, void *bytes, size_t size)
{
	ssize_t count = source_read_fully(reader->source, bytes, size);

	if (count < 0)
		return "could not be read to its end";
	return (size_t)count == size ? NULL : CUT;
}

static const char *read_header(struct reader *reader)
{
	struct file_header header;
	const char *problem = read_exactly(reader, &header, sizeof(header));

	if (problem)
		return problem;
	if (memcmp(header.magic, RECORDING_NAME, NAME_SIZE) != 0)
		return "is not one of whystw's";
	if (memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0)
		return "had its line ends changed: copy it as binary, and not through a terminal (ssh -t, kubectl exec -t)";
	if (header.version != RECORDING_VERSION)
		return "has a later format: use the whystw that made it";
	return NULL;
}

static const char *read_block(struct reader *reader, size_t *size)
{
	z_stream *inflater = &reader->inflater;
	struct block_header header;
	const char *problem = read_exactly(reader, &header, sizeof(header));
	size_t packed_size;

	if (problem)
		return problem;
	packed_size = le32toh(header.packed_size);
	*size = le32toh(header.size);
	if (packed_size > RECORDING_BLOCK_MAX || *size >= RECORDING_BLOCK_MAX)
		return DAMAGED;
	problem = read_exactly(reader, reader->packed, packed_size);
	if (problem)
		return problem;
	reader->checksum = block_checksum(reader->checksum, reader->packed, packed_size);
	if (reader->checksum != le32toh(header.checksum))
		return DAMAGED;
	inflater->next_in = reader->packed;
	inflater->avail_in = (uInt)packed_size;
	inflater->next_out = reader->block;
	inflater->avail_out = (uInt)*size + 1; /* the spare byte lets it reach the flush */
	if (inflate(inflater, Z_SYNC_FLUSH) != Z_OK || inflater->avail_in ||
	    inflater->avail_out != 1)
		return DAMAGED;
	return NULL;
}

static const char *read_blocks(struct reader *reader, struct replay *replay)
{
	enum replay_status status = REPLAY_WANTS_MORE;
	const char *problem = read_header(reader);
	size_t size = 0;

	while (!problem && status == REPLAY_WANTS_MORE) {
		problem = read_block(reader, &size);
		if (!problem)
			status = replay_block(replay, reader->block, size);
	}
	if (problem)
		return problem;
	if (status == REPLAY_DAMAGED || !replay->started)
		return DAMAGED;
	return source_read(reader->source, reader->block, 1) <= 0
		       ? NULL
		       : "is followed by other data, which was not read";
}

int recording_read(struct source *source, struct event_sink *out)
{
	struct reader reader = {.source = source};
	struct replay replay = {.out = out};
	const char *problem = "does not fit in memory";
	int error;

	reader.packed = xreallocarray(NULL, RECORDING_BLOCK_MAX, 1);
	reader.block = xreallocarray(NULL, RECORDING_BLOCK_MAX, 1);
	if (inflateInit2(&reader.inflater, -MAX_WBITS) == Z_OK)
		problem = read_blocks(&reader, &replay);
	error = replay.started ? 0
			       : diag_fail(EINVAL, "%s: the recording %s", source->name, problem);
	replay_finish(&replay, problem);
	inflateEnd(&reader.inflater);
	free(reader.packed);
	free(reader.block);
	source_close(source);
	return error;
}
