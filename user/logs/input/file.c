#include "logs/input/file.h"

#include <errno.h>
#include <poll.h>

#include "base/diag.h"

#define IDLE_AFTER_MS 50
/* A log that has safepoints shows one long before so many collections. */
#define COLLECTIONS_TO_LOOK_AT 64

void log_file_init(struct log_file *file, struct source *source)
{
	*file = (struct log_file){
		.source = source,
		.first = {.kind = LINE_DAMAGED, .stamp = LOG_STAMP_NONE},
		.start = LOG_STAMP_NONE,
		.end = LOG_STAMP_NONE,
	};
}

static bool has_time_of_pause(const struct log_line *line)
{
	return line->kind < LINE_STARTED && log_stamp_has_time(&line->stamp);
}

/* The first line of a file that was cut may have lost the first digits of its stamp. */
static void distrust_cut_stamp(struct log_batch *batch)
{
	vec_each(line, &batch->lines) {
		struct log_stamp *first = &batch->lines.items[0].stamp;

		if (line == batch->lines.items || line_is_detail(line))
			continue;
		if (first->wall_ns == NS_UNKNOWN && line->stamp.wall_ns != NS_UNKNOWN)
			*first = LOG_STAMP_NONE;
		break;
	}
}

static bool is_xml(const struct log_line *line)
{
	return line_is_openj9(line) || line->kind == LINE_VERBOSE_GC;
}

static int check_limits(struct log_reader *reader, const struct log_line *line)
{
	if (line->kind == LINE_OVERLONG)
		return diag_fail(E2BIG, "%s has a name longer than the limit of %d bytes",
				 reader->file->source->name, LOG_NAME_LIMIT);
	if (line->kind != LINE_NESTING) {
		if (!line_is_detail(line) && line->kind != LINE_SETTING)
			reader->in_xml = is_xml(line);
		reader->depth = 0;
		return 0;
	}
	if (reader->in_xml && reader->depth + line->nesting.peak > LOG_NESTING_LIMIT)
		return diag_fail(E2BIG, "%s has XML nested deeper than the limit of %d elements",
				 reader->file->source->name, LOG_NESTING_LIMIT);
	reader->depth = MAX(reader->depth + line->nesting.end, 0);
	return 0;
}

static void note_last_stamp(struct log_reader *reader, const struct log_batch *batch)
{
	for (size_t i = batch->lines.count; i--;) {
		if (has_time_of_pause(&batch->lines.items[i])) {
			reader->last = batch->lines.items[i].stamp;
			return;
		}
	}
}

static void count_lines(struct log_file *file, const struct log_line *line, size_t count)
{
	file->safepoints += line_ends_safepoint(line) * count;
	file->collections += line_ends_collection(line) * count;
	file->damaged += (line->kind == LINE_DAMAGED) * count;
}

/* Most batches need no look at their lines, which are in another CPU's cache. */
static bool is_plain(const struct log_reader *reader, const struct log_batch *batch)
{
	for (struct log_line line = {0}; line.kind < ARRAY_SIZE(batch->counts); line.kind++)
		if (batch->counts[line.kind] && (is_xml(&line) || line.kind == LINE_OVERLONG))
			return false;
	return !reader->in_xml && log_file_pauses(reader->file) >= reader->copied;
}

/* Adds to `skipped` those that have been read from a copy. */
static int check_lines(struct log_reader *reader, const struct log_batch *batch, size_t *skipped)
{
	if (is_plain(reader, batch)) {
		for (struct log_line line = {0}; line.kind < ARRAY_SIZE(batch->counts); line.kind++)
			count_lines(reader->file, &line, batch->counts[line.kind]);
		return 0;
	}
	vec_each(line, &batch->lines) {
		int err = line_is_about_thread(line) ? 0 : check_limits(reader, line);

		if (err)
			return err;
		*skipped += log_file_pauses(reader->file) < reader->copied;
		count_lines(reader->file, line, 1);
	}
	return 0;
}

static int take_batch(struct log_reader *reader, struct log_batch *batch, struct log_lines *lines)
{
	struct log_file *file = reader->file;
	struct pollfd more = {.fd = file->source->fd, .events = POLLIN};
	size_t skipped = 0;
	int err = check_lines(reader, batch, &skipped);

	if (err)
		return err;
	if (reader->fresh)
		distrust_cut_stamp(batch);
	note_last_stamp(reader, batch);
	*lines = (struct log_lines){
		.items = skipped ? batch->lines.items + skipped : batch->lines.items,
		.count = batch->lines.count - skipped,
		.new_file = reader->fresh,
		.idle = !file->source->regular && !poll(&more, 1, IDLE_AFTER_MS),
	};
	reader->fresh &= !batch->lines.count;
	return 1;
}

static int read_lines(struct line_stream *stream, struct log_lines *lines)
{
	struct log_reader *reader = container_of(stream, struct log_reader, stream);
	struct log_batch *batch;
	int status = log_batches_next(reader->batches, &batch);

	if (status)
		return status < 0 ? status : take_batch(reader, batch, lines);
	reader->file->end = reader->last;
	reader->file->verdict = log_input_verdict(reader->input);
	return 0;
}

int log_reader_open(struct log_reader *reader, struct log_file *file)
{
	int err = source_peek(file->source);

	if (err)
		return err;
	file->safepoints = file->collections = file->damaged = 0;
	*reader = (struct log_reader){
		.stream.read = read_lines,
		.file = file,
		.input = log_input_new(file->source),
		.last = LOG_STAMP_NONE,
		.fresh = true,
	};
	reader->batches = log_batches_new(reader->input, file->source->regular);
	return 0;
}

void log_reader_close(struct log_reader *reader)
{
	if (!reader->file)
		return;
	log_batches_free(reader->batches);
	source_close(reader->file->source);
	reader->file = NULL;
}

/* A safepoint is better than a collection, and one with a stamp better than one without. */
static int worth_as_first(const struct log_line *line)
{
	if (line_ends_safepoint(line))
		return log_stamp_has_time(&line->stamp) ? 3 : 2;
	return line_ends_collection(line);
}

int log_file_look(struct log_file *file)
{
	struct log_reader reader = {0};
	struct log_lines lines = {0};
	int error = log_reader_open(&reader, file), status = 1;

	while (!error && !file->safepoints && file->collections < COLLECTIONS_TO_LOOK_AT &&
	       (status = read_lines(&reader.stream, &lines)) > 0) {
		for (size_t i = 0; i < lines.count; i++) {
			const struct log_line *line = &lines.items[i];

			if (has_time_of_pause(line) && !log_stamp_has_time(&file->start))
				file->start = line->stamp;
			if (worth_as_first(line) > worth_as_first(&file->first))
				file->first = *line;
		}
	}
	file->gc_only = file->collections && !file->safepoints;
	file->safepoints = file->collections = 0;
	log_reader_close(&reader);
	return error ?: MIN(status, 0);
}
