/*
 * Files are read one after another, from the oldest on. A GC log and a safepoint log that one JVM
 * wrote side by side are merged instead. Each may be rotated, so a group is all the files that
 * overlap in this way, directly or through others: its GC logs are one queue, the rest another.
 */
#include "logs/input/files.h"

#include <errno.h>

#include "base/diag.h"
#include "base/text.h"
#include "logs/input/merge.h"

#define NOTE_LIMIT 20

/* The files of one group that have only collections, or those that do not. */
struct file_queue {
	struct line_stream stream;
	struct log_files *files;
	bool gc_only;
	size_t next;
	struct log_reader reader;
};

struct log_files {
	struct log_file *files;
	size_t *groups; /* for each file, the index of the first in its group */
	size_t count;
	log_notes notes;
	bool has_unread;
	const char *unreadable; /* the note on a file that could not be decoded */

	/* What is being read. */
	size_t group;
	struct line_stream *stream; /* NULL between groups */
	struct file_queue queues[2];
	struct log_merge merge;
};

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

static bool have_same_figures(const struct log_line *a, const struct log_line *b)
{
	bool stamped = log_stamp_clocks(&a->stamp) & log_stamp_clocks(&b->stamp);

	if (line_ends_collection(a))
		return a->gc.id == b->gc.id && a->gc.ns == b->gc.ns &&
		       a->gc.after_bytes == b->gc.after_bytes &&
		       (stamped || a->kind == LINE_GC_ENDED ||
			(a->gc.ns > 0 && a->gc.after_bytes > 0));
	return line_ends_safepoint(a) && a->times.at_ns == b->times.at_ns &&
	       a->times.reach_ns == b->times.reach_ns &&
	       a->times.since_last_ns == b->times.since_last_ns &&
	       (stamped || a->times.since_last_ns != NS_UNKNOWN);
}

/* One pause, perhaps with other decorators. */
static bool are_alike(const struct log_line *a, const struct log_line *b)
{
	return a->kind == b->kind && have_same_figures(a, b) &&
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

/*
 * How many of the file's first pauses have been read from another. A glob often catches a log and
 * an earlier copy of it, or its compressed twin.
 */
static size_t count_copied(struct log_files *files, const struct log_file *file)
{
	const struct log_file *original = NULL;
	size_t copied = 0;

	for (const struct log_file *other = files->files; other < files->files + files->count;
	     other++) {
		if (is_row_of(&file->first, &other->first))
			copied = SIZE_MAX;
		else if (log_file_pauses(other) > copied && are_alike(&other->first, &file->first))
			copied = log_file_pauses(other);
		else
			continue;
		original = other;
	}
	if (original)
		add_note(files, xasprintf("%s starts as %s does: what both hold is counted once",
					  file->source->name, original->source->name));
	return copied;
}

static void note_faults(struct log_files *files, const struct log_file *file)
{
	const char *name = file->source->name, *damage = file->source->damage;
	bool is_empty = !file->safepoints && !file->collections;
	const char *verdict = is_empty ? file->verdict : NULL;
	size_t notes = files->notes.count;

	if (damage)
		add_note(files, xasprintf("%s was read only in part: %s", name, damage));
	else if (verdict)
		add_note(files, xasprintf("%s %s", name, verdict));
	else if (files->count > 1 && is_empty && !log_stamp_has_time(&file->start))
		add_note(files, xasprintf("%s has no pauses", name));
	files->has_unread |= damage || verdict;
	if ((damage || verdict) && files->notes.count > notes)
		files->unreadable = *vec_last(&files->notes);
}

static struct log_file *next_in_queue(struct file_queue *queue)
{
	struct log_files *files = queue->files;

	for (; queue->next < files->count; queue->next++) {
		if (files->groups[queue->next] == files->group &&
		    files->files[queue->next].gc_only == queue->gc_only)
			return &files->files[queue->next];
	}
	return NULL;
}

static int read_queue(struct line_stream *stream, struct log_lines *lines)
{
	struct file_queue *queue = container_of(stream, struct file_queue, stream);
	struct log_reader *reader = &queue->reader;

	for (struct log_file *file; (file = next_in_queue(queue)); queue->next++) {
		if (!reader->file) {
			int err = log_reader_open(reader, file);

			if (err)
				return err;
			reader->copied = count_copied(queue->files, file);
		}

		int status = reader->stream.read(&reader->stream, lines);

		if (status)
			return status;
		note_faults(queue->files, file);
		log_reader_close(reader);
	}
	return 0;
}

static void start_group(struct log_files *files)
{
	struct file_queue *queues = files->queues;

	for (int gc_only = false; gc_only <= true; gc_only++)
		queues[gc_only] = (struct file_queue){.stream.read = read_queue,
						      .files = files,
						      .gc_only = gc_only,
						      .next = files->group};
	log_merge_free(&files->merge);
	log_merge_init(&files->merge, &queues[false].stream, &queues[true].stream);
	if (next_in_queue(&queues[false]) && next_in_queue(&queues[true]))
		files->stream = &files->merge.stream;
	else
		files->stream = &queues[files->files[files->group].gc_only].stream;
}

int log_files_read(struct log_files *files, struct log_lines *lines)
{
	for (; files->group < files->count; files->group++) {
		if (files->groups[files->group] != files->group)
			continue;
		if (!files->stream)
			start_group(files);

		int status = files->stream->read(files->stream, lines);

		if (status)
			return status;
		files->stream = NULL;
	}
	return 0;
}

static void unite_groups(struct log_files *files, size_t a, size_t b)
{
	for (size_t i = 0; i < files->count; i++) {
		if (files->groups[i] == MAX(a, b))
			files->groups[i] = MIN(a, b);
	}
}

/* Puts a GC log into one group with each safepoint log that was written beside it. */
static int find_partners(struct log_files *files, size_t index)
{
	struct log_file *file = &files->files[index];
	const struct log_file *stranger = NULL;
	bool has_partner = false;
	int64_t lead_ns;

	for (size_t i = 0; i < files->count; i++) {
		struct log_file *other = &files->files[i];

		if (!line_ends_safepoint(&other->first) || line_is_openj9(&other->first))
			continue;
		if (!log_stamp_lead(&file->start, &other->start, &lead_ns))
			stranger = other;

		int together = log_files_belong_together(other, file);

		if (together < 0)
			return together;
		if (together)
			unite_groups(files, files->groups[index], files->groups[i]);
		has_partner |= together;
	}
	if (stranger && !has_partner)
		add_note(files, xasprintf("%s and %s have no clock in common, so a pause that both "
					  "hold is counted twice: give both the decorator uptime",
					  file->source->name, stranger->source->name));
	return 0;
}

static int arrange(struct log_files *files, source_list *sources)
{
	int err = 0;

	for (size_t i = 0; i < files->count && !err; i++) {
		files->groups[i] = i;
		log_file_init(&files->files[i], &sources->items[i]);
		if (sources->items[i].rereadable && files->count > 1)
			err = log_file_look(&files->files[i]);
	}
	if (!err)
		qsort(files->files, files->count, sizeof(*files->files), compare_files);
	for (size_t i = 0; i < files->count && !err; i++)
		err = files->files[i].gc_only ? find_partners(files, i) : 0;
	return err;
}

int log_files_open(source_list *sources, struct log_files **opened)
{
	struct log_files *files = xcalloc(1, sizeof(*files));

	files->count = sources->count;
	files->files = xcalloc(files->count, sizeof(*files->files));
	files->groups = xcalloc(files->count, sizeof(*files->groups));

	int err = arrange(files, sources);

	if (err)
		log_files_close(files);
	else
		*opened = files;
	return err;
}

bool log_files_have_unread(const struct log_files *files)
{
	return files->has_unread;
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
		return diag_fail(ENODATA, "no whole pauses in %s, only %zu damaged line%s", subject,
				 damaged, PLURAL(damaged));
	return diag_fail(ENODATA, "no pauses in %s: " LOG_OPTION_ADVICE, subject);
}

void log_files_close(struct log_files *files)
{
	if (!files)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(files->queues); i++)
		log_reader_close(&files->queues[i].reader);
	log_merge_free(&files->merge);
	vec_each(note, &files->notes)
		free(*note);
	vec_free(&files->notes);
	free(files->groups);
	free(files->files);
	free(files);
}
