#include "logs/files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "base/diag.h"
#include "base/text.h"
#include "logs/batches.h"
#include "recording/recording.h"

#define IDLE_AFTER_MS 50
#define NOTE_LIMIT 20

struct log_file {
	struct source *source;
	struct log_line first;	/* that gives a safepoint's length; LINE_DAMAGED if there is none */
	struct log_stamp start; /* of the first line about one: a safepoint may span many files */
	size_t safepoints, damaged;
};

struct log_files {
	struct log_file *files;
	size_t count, next;
	log_notes notes;
	const char *unreadable; /* the note on a file that could not be decoded */

	/* The file that is being read. */
	struct log_file *file;
	struct log_input *input;
	struct log_batches *batches;
	bool in_xml;
	int64_t depth; /* since the last record, which is always near the root */
	bool fresh;
	size_t copied; /* so many of its first safepoints have been read from another file */
};

static int start_file(struct log_files *files, struct log_file *file)
{
	int err = source_peek(file->source);

	if (err)
		return err;
	if (recording_is(file->source))
		return diag_fail(
			EINVAL,
			"%s is a recording, which is read alone: give its JVM's log with --log",
			file->source->name);
	files->file = file;
	files->input = log_input_new(file->source);
	files->batches = log_batches_new(files->input, file->source->regular);
	files->in_xml = false;
	files->fresh = true;
	return 0;
}

static void stop_file(struct log_files *files)
{
	if (!files->file)
		return;
	log_batches_free(files->batches);
	source_close(files->file->source);
	files->file = NULL;
}

/* The first line of a file that was cut may have lost the first digits of its stamp. */
static void distrust_cut_stamp(struct log_batch *batch)
{
	if (batch->lines.count < 2)
		return;

	struct log_stamp *first = &batch->lines.items[0].stamp,
			 *second = &batch->lines.items[1].stamp;

	if (first->wall_ns == NS_UNKNOWN && second->wall_ns != NS_UNKNOWN)
		*first = LOG_STAMP_NONE;
}

static int find_first_safepoint(struct log_files *files, struct log_file *file)
{
	struct log_batch *batch;
	int status = start_file(files, file);

	while (status >= 0 && file->first.kind == LINE_DAMAGED &&
	       (status = log_batches_next(files->batches, &batch)) > 0) {
		distrust_cut_stamp(batch);
		vec_each(line, &batch->lines) {
			if (line->kind < LINE_STARTED && !log_stamp_clocks(&file->start))
				file->start = line->stamp;
			if (line_ends_safepoint(line) && !log_stamp_clocks(&file->first.stamp) &&
			    (file->first.kind == LINE_DAMAGED || log_stamp_clocks(&line->stamp)))
				file->first = *line;
		}
	}
	stop_file(files);
	return MIN(status, 0);
}

/* Dated files, then those with an uptime, then the others by their age, then pipes. */
static int rank(const struct log_file *file, int64_t *time_ns)
{
	const struct log_stamp *stamp = &file->start;

	*time_ns = stamp->wall_ns != NS_UNKNOWN ? stamp->wall_ns : log_stamp_time(stamp);
	if (*time_ns != NS_UNKNOWN)
		return stamp->wall_ns == NS_UNKNOWN;
	*time_ns = file->source->regular ? file->source->modified_ns : 0;
	return file->source->regular ? 2 : 3;
}

static int compare_files(const void *left, const void *right)
{
	const struct log_file *a = left, *b = right;
	int64_t a_ns, b_ns;
	int order = rank(a, &a_ns) - rank(b, &b_ns);

	if (order || a_ns != b_ns)
		return order ? order : COMPARE(a_ns, b_ns);
	return COMPARE(log_stamp_time(&a->start), log_stamp_time(&b->start))
		       ?: COMPARE(a->source, b->source);
}

int log_files_open(source_list *sources, struct log_files **opened)
{
	size_t count = sources->count;
	struct log_files *files = xcalloc(1, sizeof(*files));
	int err = 0;

	files->files = xcalloc(count, sizeof(*files->files));
	files->count = count;
	for (size_t i = 0; i < count && !err; i++) {
		struct log_file *file = &files->files[i];

		file->source = &sources->items[i];
		file->start = LOG_STAMP_NONE;
		file->first = (struct log_line){.kind = LINE_DAMAGED, .stamp = LOG_STAMP_NONE};
		if (file->source->rereadable && count > 1)
			err = find_first_safepoint(files, file);
	}
	if (err) {
		log_files_close(files);
		return err;
	}
	qsort(files->files, count, sizeof(*files->files), compare_files);
	*opened = files;
	return 0;
}

/* Takes over the text. */
static void add_note(struct log_files *files, char *text)
{
	if (files->notes.count < NOTE_LIMIT)
		*vec_push(&files->notes) = text;
	else
		free(text);
}

static bool may_be_equal(int64_t a_ns, int64_t b_ns)
{
	return a_ns == NS_UNKNOWN || b_ns == NS_UNKNOWN || llabs(a_ns - b_ns) <= NS_PER_MS;
}

static bool may_be_same_id(int32_t a, int32_t b)
{
	return !a || !b || a == b;
}

/* One safepoint, perhaps with other decorators. */
static bool are_alike(const struct log_line *a, const struct log_line *b)
{
	bool distinctive = (log_stamp_clocks(&a->stamp) & log_stamp_clocks(&b->stamp)) ||
			   a->times.since_last_ns != NS_UNKNOWN;

	return line_ends_safepoint(a) && a->kind == b->kind && distinctive &&
	       a->times.at_ns == b->times.at_ns && a->times.reach_ns == b->times.reach_ns &&
	       a->times.since_last_ns == b->times.since_last_ns &&
	       may_be_equal(a->stamp.wall_ns, b->stamp.wall_ns) &&
	       may_be_equal(a->stamp.uptime_ns, b->stamp.uptime_ns) &&
	       may_be_equal(a->stamp.nanos, b->stamp.nanos) &&
	       may_be_same_id(a->stamp.pid, b->stamp.pid) &&
	       may_be_same_id(a->stamp.id, b->stamp.id);
}

/* JDK 8 writes its statistics to stdout, and the same safepoints' exact times to the GC log. */
static bool is_row_of(const struct log_line *row, const struct log_line *summary)
{
	return row->kind == LINE_STATISTICS && summary->kind == LINE_SUMMARY &&
	       row->stamp.uptime_ns != NS_UNKNOWN && summary->stamp.uptime_ns != NS_UNKNOWN &&
	       llabs(summary->stamp.uptime_ns - summary->times.total_ns - row->stamp.uptime_ns) <
		       2 * NS_PER_MS;
}

/* A glob often catches a log and an earlier copy of it, or its compressed twin. */
static void find_copy(struct log_files *files, const struct log_file *file)
{
	const struct log_file *original = NULL;

	files->copied = 0;
	for (const struct log_file *other = files->files; other < files->files + files->count;
	     other++) {
		if (is_row_of(&file->first, &other->first))
			files->copied = SIZE_MAX;
		else if (other->safepoints > files->copied &&
			 are_alike(&other->first, &file->first))
			files->copied = other->safepoints;
		else
			continue;
		original = other;
	}
	if (original)
		add_note(files, xasprintf("%s starts as %s does: what both hold is counted once",
					  file->source->name, original->source->name));
}

static void finish_file(struct log_files *files)
{
	struct log_file *file = files->file;
	const char *damage = file->source->damage;
	const char *format = file->safepoints ? NULL : log_input_foreign_format(files->input);
	size_t notes = files->notes.count;

	if (damage)
		add_note(files,
			 xasprintf("%s was read only in part: %s", file->source->name, damage));
	else if (format)
		add_note(files, xasprintf("%s is compressed with %s, which is not read: unpack it",
					  file->source->name, format));
	else if (files->count > 1 && !file->safepoints && !log_stamp_clocks(&file->start))
		add_note(files, xasprintf("%s has no safepoint lines", file->source->name));
	if ((damage || format) && files->notes.count > notes)
		files->unreadable = *vec_last(&files->notes);
	stop_file(files);
}

static int check_limits(struct log_files *files, const struct log_line *line)
{
	if (line->kind == LINE_OVERLONG)
		return diag_fail(E2BIG, "%s has a name longer than the limit of %d bytes",
				 files->file->source->name, LOG_NAME_LIMIT);
	if (line->kind != LINE_NESTING) {
		files->in_xml = line_is_openj9(line) || line->kind == LINE_VERBOSE_GC;
		files->depth = 0;
		return 0;
	}
	if (files->in_xml && files->depth + line->nesting.peak > LOG_NESTING_LIMIT)
		return diag_fail(E2BIG, "%s has XML nested deeper than the limit of %d elements",
				 files->file->source->name, LOG_NESTING_LIMIT);
	files->depth = MAX(files->depth + line->nesting.end, 0);
	return 0;
}

static int take_batch(struct log_files *files, struct log_batch *batch, struct log_lines *lines)
{
	struct log_file *file = files->file;
	struct pollfd more = {.fd = file->source->fd, .events = POLLIN};
	size_t skipped = 0;

	if (files->fresh)
		distrust_cut_stamp(batch);
	vec_each(line, &batch->lines) {
		int err = check_limits(files, line);

		if (err)
			return err;
		skipped += file->safepoints < files->copied;
		file->safepoints += line_ends_safepoint(line);
		file->damaged += line->kind == LINE_DAMAGED;
	}
	*lines = (struct log_lines){
		.items = skipped ? batch->lines.items + skipped : batch->lines.items,
		.count = batch->lines.count - skipped,
		.new_file = files->fresh,
		.idle = !file->source->regular && !poll(&more, 1, IDLE_AFTER_MS),
	};
	files->fresh &= !batch->lines.count;
	return 1;
}

int log_files_read(struct log_files *files, struct log_lines *lines)
{
	for (;;) {
		if (!files->file) {
			if (files->next == files->count)
				return 0;

			struct log_file *file = &files->files[files->next++];
			int err = start_file(files, file);

			if (err)
				return err;
			find_copy(files, file);
		}

		struct log_batch *batch;
		int status = log_batches_next(files->batches, &batch);

		if (status)
			return status < 0 ? status : take_batch(files, batch, lines);
		finish_file(files);
	}
}

const log_notes *log_files_notes(const struct log_files *files)
{
	return &files->notes;
}

int log_files_fail(const struct log_files *files)
{
	size_t damaged = 0;
	const char *subject = files->count == 1 ? files->files[0].source->name : "the files";

	if (files->unreadable)
		return diag_fail(ENODATA, "%s", files->unreadable);
	for (size_t i = 0; i < files->count; i++)
		damaged += files->files[i].damaged;
	if (damaged)
		return diag_fail(ENODATA, "no whole safepoint lines in %s, only %zu damaged line%s",
				 subject, damaged, PLURAL(damaged));
	return diag_fail(ENODATA, "no safepoint lines in %s: " LOG_OPTION_ADVICE, subject);
}

void log_files_close(struct log_files *files)
{
	if (!files)
		return;
	stop_file(files);
	vec_each(note, &files->notes)
		free(*note);
	vec_free(&files->notes);
	free(files->files);
	free(files);
}
