/* Recognises a recording, and checks and unpacks its blocks. */
#include <endian.h>
#include <errno.h>
#include <string.h>

#include "base/diag.h"
#include "base/read_ahead.h"
#include "base/text.h"
#include "recording/format.h"
#include "recording/recording.h"
#include "recording/replay.h"

#define NAME_SIZE (sizeof(RECORDING_NAME) - 1)

#define CUT "was cut short (whystw was killed, the disk was full, or the copy is incomplete)"
#define DAMAGED "is damaged"

struct block {
	struct text bytes;
	const char *problem; /* why there is no such block, or NULL */
	bool at_end;	     /* not even a part of it is there */
};

struct reader {
	struct read_ahead ahead;
	struct source *source;
	z_stream inflater;
	uint32_t checksum;
	struct text packed;
	struct block ring[READ_AHEAD_SLOTS];
};

/* Even one that is cut within its name. */
bool recording_is(const struct source *source)
{
	return source->ahead_count &&
	       !memcmp(source->ahead, RECORDING_NAME, MIN(source->ahead_count, NAME_SIZE));
}

static const char *problem_of(ssize_t short_count)
{
	return short_count < 0 ? "could not be read to its end" : CUT;
}

/* This and the functions like it return what is wrong with the recording, or NULL. */
static const char *read_header(struct reader *reader, int *format)
{
	struct file_header header;
	ssize_t count = source_read_fully(reader->source, &header, sizeof(header));

	if (count != sizeof(header))
		return problem_of(count);
	if (memcmp(header.magic, RECORDING_NAME, NAME_SIZE) != 0)
		return "is not one of whystw's";
	if (memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0)
		return "had its line ends changed: copy it as binary, and not through a terminal (ssh -t, kubectl exec -t)";
	if (!header.version || header.version > RECORDING_VERSION)
		return "has a later format: use the whystw that made it";
	*format = header.version;
	return NULL;
}

static Bytef *room_for(struct text *buffer, size_t size)
{
	text_clear(buffer);
	text_reserve(buffer, size);
	buffer->length = size;
	return (Bytef *)buffer->data;
}

static const char *unpack_block(struct reader *reader, struct block *block)
{
	z_stream *inflater = &reader->inflater;
	struct block_header header;
	ssize_t count = source_read_fully(reader->source, &header, sizeof(header));

	block->at_end = count <= 0;
	if (count != sizeof(header))
		return problem_of(count);

	size_t packed_size = le32toh(header.packed_size), size = le32toh(header.size);

	if (packed_size > RECORDING_BLOCK_MAX || size >= RECORDING_BLOCK_MAX)
		return DAMAGED;

	Bytef *packed = room_for(&reader->packed, packed_size);

	count = source_read_fully(reader->source, packed, packed_size);
	if (count != (ssize_t)packed_size)
		return problem_of(count);
	reader->checksum = block_checksum(reader->checksum, packed, packed_size);
	if (reader->checksum != le32toh(header.checksum))
		return DAMAGED;
	inflater->next_in = packed;
	inflater->avail_in = (uInt)packed_size;
	inflater->next_out = room_for(&block->bytes, size);
	inflater->avail_out = (uInt)size + 1; /* the spare byte lets it reach the flush */
	if (inflate(inflater, Z_SYNC_FLUSH) != Z_OK || inflater->avail_in ||
	    inflater->avail_out != 1)
		return DAMAGED;
	return NULL;
}

static int read_block(struct read_ahead *ahead, size_t slot, size_t thread UNUSED)
{
	struct reader *reader = container_of(ahead, struct reader, ahead);

	reader->ring[slot].problem = unpack_block(reader, &reader->ring[slot]);
	return !reader->ring[slot].problem;
}

static const struct block *next_block(struct reader *reader)
{
	size_t slot;

	read_ahead_next(&reader->ahead, &slot);
	return &reader->ring[slot];
}

static const char *read_blocks(struct reader *reader, struct replay *replay, bool only_start)
{
	enum replay_status status = REPLAY_WANTS_MORE;
	const char *problem = read_header(reader, &replay->format);

	while (!problem && status == REPLAY_WANTS_MORE) {
		const struct block *block = next_block(reader);

		problem = block->problem;
		if (!problem)
			status = replay_block(replay, block->bytes.data, block->bytes.length);
		if (only_start && replay->started)
			return NULL;
	}
	if (problem)
		return problem;
	if (status == REPLAY_DAMAGED || !replay->started)
		return DAMAGED;
	return next_block(reader)->at_end ? NULL : "is followed by other data, which was not read";
}

/* Returns what is wrong with the recording, or NULL. The caller finishes the replay. */
static const char *read_file(struct source *source, struct replay *replay, bool only_start)
{
	struct reader reader = {
		.ahead = {.read = read_block, .allowed = source->regular && !only_start},
		.source = source};
	const char *problem = "does not fit in memory";

	if (inflateInit2(&reader.inflater, -MAX_WBITS) == Z_OK)
		problem = read_blocks(&reader, replay, only_start);
	read_ahead_stop(&reader.ahead);
	inflateEnd(&reader.inflater);
	text_free(&reader.packed);
	for (size_t i = 0; i < ARRAY_SIZE(reader.ring); i++)
		text_free(&reader.ring[i].bytes);
	source_close(source);
	return problem;
}

int recording_read_placed(struct source *source, struct recording_place place,
			  struct event_sink *out)
{
	struct replay replay = {
		.out = out, .decoder.shift_ns = place.shift_ns, .is_continued = place.is_continued};
	const char *problem = read_file(source, &replay, false);
	int error = replay.started
			    ? 0
			    : diag_fail(EINVAL, "%s: the recording %s", source->name, problem);

	/* So is a segment that is still being written. A gap after it is noted as such. */
	if (replay.is_segment && same_text(problem, CUT)) {
		replay.is_continued = false;
		problem = NULL;
	}
	replay_finish(&replay, problem);
	return error;
}

int recording_read(struct source *source, struct event_sink *out)
{
	return recording_read_placed(source, (struct recording_place){0}, out);
}

struct start_catcher {
	struct event_sink sink;
	struct event *start;
};

static void catch_start(struct event_sink *sink, const struct event *event)
{
	struct event *start = container_of(sink, struct start_catcher, sink)->start;

	if (event->type != EVENT_START)
		return;
	*start = *event;
	start->start.obstacle = NULL;
}

const char *recording_read_start(struct source *source, struct event *start)
{
	struct start_catcher catcher = {{catch_start}, start};
	struct replay replay = {.out = &catcher.sink};
	const char *problem = read_file(source, &replay, true);

	problem = replay.started ? NULL : problem;
	replay_finish(&replay, NULL);
	return problem;
}
