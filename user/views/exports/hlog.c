#include "views/exports/hlog.h"

#include <errno.h>
#include <inttypes.h>
#include <resolv.h> /* b64_ntop */
#include <zlib.h>

#include "base/text.h"
#include "views/exports/spool.h"
#include "views/text/warnings.h"

/* HdrHistogram's V2 encoding. With three digits, its buckets are ours at a precision of 10. */
#define ENCODING_COOKIE 0x1c849313
#define COMPRESSED_COOKIE 0x1c849314
#define SIGNIFICANT_DIGITS 3
#define PRECISION 10
#define DOUBLE_ONE UINT64_C(0x3ff0000000000000)
/* The same in every interval, so that readers can add them up without resizing. */
#define HIGHEST_TRACKABLE_NS (3600 * NS_PER_S)

enum series {
	SERIES_TOTAL,
	SERIES_REACH,
	SERIES_DELAY,
	SERIES_COUNT
};

static const char *const tags[SERIES_COUNT] = {"", "reach", "delay"};

struct hlog_view {
	struct sink sink;
	FILE **out;
	int64_t wall_ns, second, untimed;
	struct histogram current[KIND_COUNT][SERIES_COUNT];
	z_stream deflater;
	struct text counts, plain, packed, lines;
	struct spool intervals; /* several logs give theirs out of order */
};

static void add_big_endian(struct text *out, uint64_t value, size_t bytes)
{
	uint64_t swapped = htobe64(value);

	text_add_bytes(out, (char *)&swapped + sizeof(swapped) - bytes, bytes);
}

/* ZigZag, then LEB128. */
static void add_varint(struct text *out, int64_t value)
{
	uint64_t rest = (uint64_t)value << 1 ^ (uint64_t)(value >> 63);

	do {
		uint8_t byte = (rest & 0x7f) | (rest > 0x7f ? 0x80 : 0);

		text_add_bytes(out, &byte, 1);
	} while (rest >>= 7);
}

static void encode(struct hlog_view *view, const struct histogram *histogram)
{
	int64_t zeros = histogram->first;

	text_clear(&view->counts);
	for (uint32_t i = 0; i < histogram->length; i++) {
		if (!histogram->counts[i]) {
			zeros++;
			continue;
		}
		if (zeros)
			add_varint(&view->counts, -zeros);
		add_varint(&view->counts, (int64_t)histogram->counts[i]);
		zeros = 0;
	}
	text_clear(&view->plain);
	add_big_endian(&view->plain, ENCODING_COOKIE, 4);
	add_big_endian(&view->plain, view->counts.length, 4);
	add_big_endian(&view->plain, 0, 4); /* the normalizing index offset */
	add_big_endian(&view->plain, SIGNIFICANT_DIGITS, 4);
	add_big_endian(&view->plain, 1, 8); /* the lowest discernible value */
	add_big_endian(&view->plain, MAX(HIGHEST_TRACKABLE_NS, histogram->max_ns), 8);
	add_big_endian(&view->plain, DOUBLE_ONE, 8); /* the integer-to-double ratio */
	text_add_bytes(&view->plain, view->counts.data, view->counts.length);
}

static void add_compressed(struct hlog_view *view)
{
	z_stream *stream = &view->deflater;
	size_t bound = deflateBound(stream, view->plain.length);
	struct text *packed = &view->packed, *lines = &view->lines;
	const size_t header = 8;

	text_clear(packed);
	if (packed->capacity <= header + bound)
		text_grow(packed, header + bound);
	stream->next_in = (Bytef *)view->plain.data;
	stream->avail_in = view->plain.length;
	stream->next_out = (Bytef *)packed->data + header;
	stream->avail_out = bound;
	deflate(stream, Z_FINISH);

	uint32_t fields[] = {htobe32(COMPRESSED_COOKIE), htobe32(stream->total_out)};
	size_t size = header + stream->total_out;

	memcpy(packed->data, fields, header);
	if (lines->capacity - lines->length <= 2 * size)
		text_grow(lines, 2 * size);
	lines->length += b64_ntop((unsigned char *)packed->data, size, lines->data + lines->length,
				  2 * size);
	deflateReset(stream);
}

/* A pause's total has no tag, and the tags of any other kind start with its name. */
static void add_tag(struct text *out, enum episode_kind kind, enum series series)
{
	const char *prefix = kinds[kind].stops_the_world ? "" : kinds[kind].name;

	if (*prefix || *tags[series])
		text_addf(out, "Tag=%s%s%s,", prefix, *prefix && *tags[series] ? "-" : "",
			  tags[series]);
}

static void close_interval(struct hlog_view *view)
{
	text_clear(&view->lines);
	for (int line = 0; line < KIND_COUNT * SERIES_COUNT; line++) {
		struct histogram *histogram =
			&view->current[line / SERIES_COUNT][line % SERIES_COUNT];

		if (!histogram->count)
			continue;
		add_tag(&view->lines, line / SERIES_COUNT, line % SERIES_COUNT);
		text_addf(&view->lines, "%" PRId64 ".000,1.000,%.3f,", view->second,
			  (double)histogram->max_ns / NS_PER_MS);
		encode(view, histogram);
		add_compressed(view);
		text_add(&view->lines, "\n");
		histogram_free(histogram);
	}
	if (view->lines.length)
		spool_add(&view->intervals, view->second, &view->lines);
}

static void on_start(struct sink *sink, const struct trace_start *start)
{
	container_of(sink, struct hlog_view, sink)->wall_ns = start->wall_ns;
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct hlog_view *view = container_of(sink, struct hlog_view, sink);
	const int64_t values[SERIES_COUNT] = {episode->total_ns, episode->reach_ns,
					      episode->delay_ns};
	int64_t second = MAX(episode->begin_ns, 0) / NS_PER_S;

	warn_if_stuck(sink, episode);
	if (!episode->complete)
		return;
	if (!episode->has_begin) {
		view->untimed++;
		return;
	}
	if (second != view->second)
		close_interval(view);
	view->second = second;
	for (int series = 0; series < SERIES_COUNT; series++)
		if (values[series] != NS_UNKNOWN)
			histogram_add(&view->current[episode->kind][series], values[series]);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct hlog_view *view = container_of(sink, struct hlog_view, sink);
	double start = view->wall_ns == NS_UNKNOWN ? 0 : (double)view->wall_ns / NS_PER_S;

	close_interval(view);
	if (check_timestamps(view->untimed, view->intervals.count))
		return -ENODATA;
	tell_diagnoses(summary);
	fprintf(*view->out,
		"#[Histogram log format version 1.3]\n"
		"#[Pauses in nanoseconds, from whystw. Lines without a tag hold the total.]\n"
		"#[StartTime: %.3f (seconds since epoch)]\n"
		"#[BaseTime: %.3f (seconds since epoch)]\n"
		"\"StartTimestamp\",\"Interval_Length\",\"Interval_Max\","
		"\"Interval_Compressed_Histogram\"\n",
		start, start);
	return spool_write(&view->intervals, *view->out);
}

struct sink *hlog_view_new(FILE **out)
{
	struct hlog_view *view = xcalloc(1, sizeof(*view));

	view->sink = (struct sink){.start = on_start, .episode = on_episode, .end = on_end};
	view->out = out;
	view->wall_ns = NS_UNKNOWN;
	for (int kind = 0; kind < KIND_COUNT; kind++)
		for (int series = 0; series < SERIES_COUNT; series++)
			view->current[kind][series].precision = PRECISION;
	/* A small window: most intervals are a few dozen bytes, and each reset clears it. */
	if (deflateInit2(&view->deflater, Z_BEST_SPEED, Z_DEFLATED, 10, 3, Z_FIXED) != Z_OK)
		abort();
	return &view->sink;
}

void hlog_view_free(struct sink *sink)
{
	struct hlog_view *view = container_of(sink, struct hlog_view, sink);

	for (int kind = 0; kind < KIND_COUNT; kind++)
		for (int series = 0; series < SERIES_COUNT; series++)
			histogram_free(&view->current[kind][series]);
	deflateEnd(&view->deflater);
	text_free(&view->counts);
	text_free(&view->plain);
	text_free(&view->packed);
	text_free(&view->lines);
	spool_free(&view->intervals);
	free(view);
}
