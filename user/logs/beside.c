/*
 * Each line is emitted just before the recording reaches the moment of its stamp. A log whose
 * stamps say nothing is lined up by finding one traced safepoint's figures in it; from there, each
 * line's time since the last safepoint tells when it is due.
 */
#include "logs/beside.h"

#include <errno.h>

#include "base/diag.h"
#include "logs/input/files.h"
#include "logs/records/traced_log.h"

/* How far the log runs ahead, so that a safepoint finds its line waiting. */
#define LEAD_NS (20 * NS_PER_MS)
/* Lines of the time before the trace are of no use. */
#define BACKLOG_NS NS_PER_S

struct waiting_line {
	struct log_stamp stamp;
	struct event_logged logged;
};

struct log_beside {
	struct event_sink sink, *out;
	source_list *sources;
	const char *name;
	struct log_files *files; /* NULL once they have been read */
	int error;
	bool has_pauses, has_unstamped; /* that can be joined, and collections that cannot */

	struct traced_log log;
	struct record_sink records;
	VEC(struct waiting_line) waiting;
	size_t next;
	struct arena arena;

	uint32_t jvm;
	bool jvm_is_there;
	struct jvm_clocks clocks;
	int64_t start_ns;
	bool lined_up;
	int64_t previous_end_ns; /* of the last line that was emitted, once lined up */
	uint64_t searches;
};

static void keep_record(struct record_sink *sink, struct log_record *record)
{
	struct log_beside *beside = container_of(sink, struct log_beside, records);
	struct event_logged line = record->event.logged;

	if (!is_joinable(record)) {
		beside->has_unstamped |= record->event.type == EVENT_LOGGED && line.gc_only;
		return;
	}
	line.gc = collection_copy(&beside->arena, &line.gc);
	line.operation = arena_strdup(&beside->arena, line.operation);
	line.last_thread = NULL;
	line.threads =
		arena_copy(&beside->arena, line.threads, line.thread_count, sizeof(*line.threads));
	*vec_push(&beside->waiting) = (struct waiting_line){record->stamp, line};
	beside->has_pauses = true;
}

static int refuse(const struct log_beside *beside)
{
	if (!beside->has_unstamped)
		return log_files_fail(beside->files);
	return diag_fail(ENODATA, "the collections in %s have no time stamps, and cannot be joined",
			 beside->name);
}

/* The next line, or NULL at the end. */
static struct waiting_line *peek(struct log_beside *beside)
{
	while (beside->next == beside->waiting.count && beside->files) {
		struct log_lines lines;
		int status = log_files_read(beside->files, &lines);

		beside->next = beside->waiting.count = 0;
		arena_reset(&beside->arena);
		if (status > 0) {
			traced_log_add(&beside->log, lines.items, lines.count);
			continue;
		}
		traced_log_flush(&beside->log);
		beside->error = status || beside->has_pauses ? status : refuse(beside);
		log_files_close(beside->files);
		beside->files = NULL;
	}
	return beside->next < beside->waiting.count ? &beside->waiting.items[beside->next] : NULL;
}

static int rewind_log(struct log_beside *beside)
{
	log_files_close(beside->files);
	beside->files = NULL;
	traced_log_free(&beside->log);
	beside->log = (struct traced_log){.assembler = assembler_new(&beside->records),
					  .out = beside->out,
					  .jvm = beside->jvm,
					  .path = beside->name,
					  .content = beside->log.content,
					  .announced = beside->log.announced};
	beside->next = beside->waiting.count = 0;
	beside->error = log_files_open(beside->sources, &beside->files);
	return beside->error;
}

/* Whether the line has a stamp that the trace clock knows. */
static bool place(struct log_beside *beside, struct waiting_line *line, int64_t near_ns)
{
	jvm_clocks_learn(&beside->clocks, &line->stamp, near_ns);
	jvm_clocks_place(&beside->clocks, &line->stamp, &line->logged);
	return line->logged.earliest_ns != NS_UNKNOWN;
}

static void emit_due_lines(struct log_beside *beside, int64_t now_ns)
{
	for (struct waiting_line *line; (line = peek(beside)); beside->next++) {
		int64_t due_ns = beside->previous_end_ns;

		if (place(beside, line, NS_UNKNOWN))
			due_ns = line->logged.earliest_ns;
		else if (beside->lined_up)
			due_ns += MAX(line->logged.since_last_ns, 0) + line->logged.total_ns;
		else
			break;
		if (due_ns > now_ns + LEAD_NS)
			break;
		beside->previous_end_ns = due_ns;
		beside->lined_up = true;
		if (due_ns < beside->start_ns - BACKLOG_NS) {
			beside->log.damaged = beside->log.dropped = 0;
			continue;
		}
		traced_log_emit(&beside->log, &line->logged, now_ns);
	}
	if (beside->lined_up)
		traced_log_report(&beside->log, now_ns);
}

static bool has_figures_of(const struct event_logged *line, const struct event_end *end)
{
	return line->total_ns == end->end_ns - end->begin_ns &&
	       (line->reach_ns == end->sync_ns - end->begin_ns ||
		line->reach_ns == end->cleanup_ns - end->begin_ns);
}

/* A safepoint that the log lacks costs a pass over it, so ever fewer are tried. */
static void line_up(struct log_beside *beside, const struct event_end *end)
{
	struct waiting_line *line = peek(beside);

	if (!end->end_ns || (line && place(beside, line, NS_UNKNOWN)))
		return;
	beside->searches++;
	if (beside->searches & (beside->searches - 1))
		return;
	if (!line && (beside->error || rewind_log(beside)))
		return;
	while ((line = peek(beside)) && !has_figures_of(&line->logged, end))
		beside->next++;
	if (!line)
		return;
	place(beside, line, end->end_ns);
	beside->previous_end_ns = end->begin_ns - MAX(line->logged.since_last_ns, 0);
	beside->lined_up = true;
}

static void adopt_jvm(struct log_beside *beside, const struct event *from)
{
	const struct waiting_line *first = peek(beside);

	beside->jvm_is_there = true;
	beside->clocks.monotonic_ns = from->info.clock_offset_ns;
	beside->clocks.origin_ns = from->info.uptime_origin_ns;
	traced_log_announce(&beside->log,
			    first && first->logged.gc_only ? CONTENT_COLLECTIONS
							   : CONTENT_SAFEPOINTS,
			    from->time_ns);
}

static void pass_event(struct event_sink *sink, const struct event *event)
{
	struct log_beside *beside = container_of(sink, struct log_beside, sink);
	bool ours = event->jvm == beside->jvm;

	if (event->type == EVENT_START) {
		beside->start_ns = event->time_ns;
		if (event->start.wall_ns != NS_UNKNOWN)
			beside->clocks.wall_ns = event->start.wall_ns - event->time_ns;
	}
	/* This log replaces one that was followed at the time. */
	if (ours && is_log_event(event->type))
		return;
	if (ours && event->type == EVENT_END && !beside->lined_up)
		line_up(beside, &event->end);
	if (beside->jvm_is_there && (event->type == EVENT_TICK || event->type == EVENT_END ||
				     event->type == EVENT_JVM_GONE))
		emit_due_lines(beside, event->time_ns);
	if (ours && event->type == EVENT_JVM_GONE)
		beside->jvm_is_there = false;
	beside->out->event(beside->out, event);
	if (ours && event->type == EVENT_JVM)
		adopt_jvm(beside, event);
}

struct log_beside *log_beside_open(source_list *sources, const char *name, uint32_t jvm,
				   struct event_sink *out)
{
	struct log_beside *beside = xcalloc(1, sizeof(*beside));

	beside->sink.event = pass_event;
	beside->records.record = keep_record;
	beside->out = out;
	beside->sources = sources;
	beside->name = name;
	beside->jvm = jvm;
	if (!rewind_log(beside) && peek(beside))
		return beside;
	log_beside_close(beside);
	return NULL;
}

struct event_sink *log_beside_sink(struct log_beside *beside)
{
	return &beside->sink;
}

int log_beside_close(struct log_beside *beside)
{
	int err = beside->error;

	log_files_close(beside->files);
	traced_log_free(&beside->log);
	vec_free(&beside->waiting);
	arena_free(&beside->arena);
	free(beside);
	return err;
}
