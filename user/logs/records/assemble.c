/*
 * A safepoint of several lines is a draft from its first line to the one that gives its length.
 * Its threads write that they have resumed after that, even after the next has begun. So there are
 * two drafts: the `open` one, and the `ended` one, which is emitted when its last thread has
 * resumed or the next ends. A draft that another begins over is emitted as incomplete.
 *
 * The line that ends a safepoint also takes in the collections that were logged since the last.
 */
#include "logs/records/assemble.h"

#include "base/text.h"
#include "logs/records/collections.h"
#include "logs/records/roll_call.h"
#include "logs/records/stall_lines.h"
#include "model/operation.h"

/* How far apart two stamps of one instant may be: each may be cut to the millisecond. */
#define STAMP_SLACK_NS (2 * NS_PER_MS)

/* A safepoint of several lines. */
struct draft {
	bool active;
	bool headless; /* its first line is missing */
	bool reached;
	struct log_stamp first, last;
	struct line_times times;
	struct text operation, last_thread;
	struct roll_call call;
	struct gc_pause pause; /* the collections in it */
};

struct assembler {
	struct record_sink *out;
	struct draft drafts[2], *open, *ended;
	struct collections collections;
	struct stall_lines stalls;

	/* A row of statistics counts only in a log that has nothing better. */
	bool has_summaries, has_row;
	struct log_line row;
	struct text row_name;

	bool has_unloading;
	struct log_line unloading;

	struct log_record record;
};

struct assembler *assembler_new(struct record_sink *out)
{
	struct assembler *assembler = xcalloc(1, sizeof(*assembler));

	assembler->out = assembler->collections.out = assembler->stalls.out = out;
	assembler->open = &assembler->drafts[0];
	assembler->ended = &assembler->drafts[1];
	return assembler;
}

static void set_text(struct text *text, const char *string)
{
	text_clear(text);
	if (string)
		text_add(text, string);
}

static const char *text_or_null(const struct text *text)
{
	return text->length ? text->data : NULL;
}

static void emit(struct assembler *assembler)
{
	assembler->out->record(assembler->out, &assembler->record);
}

static void report_collections(const struct assembler *assembler, struct draft *draft,
			       struct event_logged *logged)
{
	gc_pause_report(&draft->pause, &logged->gc);
	logged->is_no_collection = assembler->collections.has_pauses && !logged->gc.kind;
}

/* From its first line's stamp to its last's. */
static int64_t stamped_length(const struct draft *draft, const struct log_stamp *last)
{
	if (draft->headless || !log_stamp_has_time(last) ||
	    log_stamp_clocks(last) != log_stamp_clocks(&draft->first))
		return NS_UNKNOWN;
	return MAX(log_stamp_time(last) - log_stamp_time(&draft->first), 0);
}

NOINLINE static void emit_draft(struct assembler *assembler, struct draft *draft)
{
	struct log_record *record = &assembler->record;
	bool complete = draft->times.total_ns != NS_UNKNOWN;
	struct event_logged *logged = log_record_logged(
		&assembler->record, text_or_null(&draft->operation), &draft->times, &draft->last);

	logged->last_thread = text_or_null(&draft->last_thread);
	report_collections(assembler, draft, logged);
	draft->active = false;
	if (!complete)
		record->begun_ns = MAX(draft->times.reach_ns, 0);
	if (draft->call.threads.count || draft->call.passes) {
		int64_t time_ns = log_stamp_time(&draft->last);
		/* Whichever is earlier: the last line may have been written late. */
		int64_t length_ns = MAX(record->begun_ns, stamped_length(draft, &draft->last));

		roll_call_report(&draft->call,
				 time_ns < length_ns ? NS_UNKNOWN : time_ns - length_ns,
				 draft->last.nanos != NS_UNKNOWN, draft->times.running, logged);
		if (draft->headless && draft->times.running < 0)
			logged->last_tid = 0;
	}
	emit(assembler);
}

void assembler_hurry(struct assembler *assembler)
{
	if (assembler->ended->active)
		emit_draft(assembler, assembler->ended);
}

static void abandon_open(struct assembler *assembler)
{
	if (!assembler->open->active)
		return;
	assembler_hurry(assembler);
	emit_draft(assembler, assembler->open);
}

static struct draft *open_draft(struct assembler *assembler, const struct log_line *line)
{
	struct draft *draft = assembler->open;

	if (draft->active)
		return draft;
	draft->active = true;
	draft->headless = line->kind != LINE_INITIATED && line->kind != LINE_EXCLUSIVE;
	draft->reached = false;
	draft->first = draft->last = line->stamp;
	draft->times = LINE_TIMES_NONE;
	text_clear(&draft->operation);
	text_clear(&draft->last_thread);
	roll_call_reset(&draft->call);
	draft->pause.gc.kind = COLLECTION_NONE;
	return draft;
}

/* Whether the open safepoint is an earlier one: the lines in between were dropped. */
static bool began_too_early(const struct draft *draft, const struct log_line *summary)
{
	const struct line_times *times = &summary->times;
	int64_t length_ns = stamped_length(draft, &summary->stamp);

	return times->since_last_ns != NS_UNKNOWN &&
	       length_ns > times->total_ns + times->since_last_ns + STAMP_SLACK_NS;
}

/*
 * False if the safepoint has been counted already. Rows of statistics may come in batches, long
 * after the lines of their collections were emitted alone.
 */
static bool find_collections(struct assembler *assembler, const struct log_line *line,
			     const char *operation, struct gc_pause *pause)
{
	struct collections *collections = &assembler->collections;
	bool may_be_late = line->kind == LINE_STATISTICS && collections->has_pauses;

	pause->gc.kind = COLLECTION_NONE;
	if (may_be_late && !(operation_info(operation)->traits & OPERATION_COLLECTS))
		return true;
	return collections_take(collections, &line->times, &line->stamp, pause) || !may_be_late;
}

static void end_safepoint(struct assembler *assembler, const struct log_line *line,
			  const char *operation)
{
	struct draft *draft = assembler->open;

	assembler_hurry(assembler);
	if (!find_collections(assembler, line, operation, &draft->pause)) {
		draft->active = false;
		return;
	}
	if (!draft->active || began_too_early(draft, line)) {
		struct event_logged *logged = log_record_logged(&assembler->record, operation,
								&line->times, &line->stamp);

		draft->active = false;
		report_collections(assembler, draft, logged);
		emit(assembler);
		return;
	}
	if (operation)
		set_text(&draft->operation, operation);
	draft->times = line->times;
	draft->last = line->stamp;
	assembler->open = assembler->ended;
	assembler->ended = draft;
	if (!draft->call.at_barrier)
		assembler_hurry(assembler);
}

static void settle_row(struct assembler *assembler)
{
	if (assembler->has_row && !assembler->has_summaries)
		end_safepoint(assembler, &assembler->row, text_str(&assembler->row_name));
	assembler->has_row = false;
}

/* JDK 8 names the operation only in the row before. Its three columns are each rounded down. */
static const char *operation_from_row(const struct assembler *assembler,
				      const struct log_line *summary)
{
	int64_t difference_ns = summary->times.total_ns - assembler->row.times.total_ns;

	return assembler->has_row && llabs(difference_ns) < 4 * NS_PER_MS
		       ? text_str(&assembler->row_name)
		       : NULL;
}

static void add_summary(struct assembler *assembler, const struct log_line *line)
{
	end_safepoint(assembler, line,
		      line->name ? line->name : operation_from_row(assembler, line));
	assembler->has_summaries = assembler->collections.has_safepoints = true;
	assembler->has_row = false;
}

static void add_thread_line(struct assembler *assembler, const struct log_line *line)
{
	struct draft *open = assembler->open, *ended = assembler->ended;

	if (line->kind <= LAST_ORDERED_LINE) {
		roll_call_add(&open_draft(assembler, line)->call, line);
	} else if (ended->active && (line->kind == LINE_UNBLOCKING || !open->active) &&
		   roll_call_add(&ended->call, line)) {
		if (!ended->call.at_barrier)
			assembler_hurry(assembler);
	} else if (open->active) {
		roll_call_add(&open->call, line);
	}
}

static void add_release(struct assembler *assembler, const struct log_line *line)
{
	struct draft *draft = open_draft(assembler, line);

	draft->times.at_ns = line->times.at_ns;
	if (draft->times.reach_ns != NS_UNKNOWN) {
		draft->times.total_ns = draft->times.reach_ns + draft->times.at_ns;
		draft->last = line->stamp;
		collections_take(&assembler->collections, &draft->times, &line->stamp,
				 &draft->pause);
		assembler->collections.has_safepoints = true;
	}
	abandon_open(assembler);
}

static void emit_unloading(struct assembler *assembler, const struct log_line *details)
{
	static const struct event_log_unloading unknown = {
		NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, NS_UNKNOWN, -1, -1, -1};

	if (!assembler->has_unloading)
		return;

	struct event *event = log_record_start(&assembler->record, EVENT_LOG_UNLOADING,
					       &assembler->unloading.stamp);

	event->log_unloading = details ? details->unloading : unknown;
	event->log_unloading.total_ns = assembler->unloading.unloading.total_ns;
	assembler->record.begun_ns = event->log_unloading.total_ns;
	assembler->has_unloading = false;
	emit(assembler);
}

static void add_openj9_line(struct assembler *assembler, const struct log_line *line)
{
	struct draft *open = assembler->open;

	emit_unloading(assembler, line->kind == LINE_UNLOADED ? line : NULL);
	collections_add_openj9(&assembler->collections, line);
	if (line->kind == LINE_EXCLUSIVE) {
		abandon_open(assembler);
		open_draft(assembler, line);
	} else if (line->kind == LINE_RESPONSE) {
		if (open->active && open->reached)
			abandon_open(assembler);
		open_draft(assembler, line)->reached = true;
		open->times.reach_ns = line->times.reach_ns;
		set_text(&open->last_thread, line->name);
	} else if (line->kind == LINE_COLLECTION && open->active) {
		set_text(&open->operation, line->name);
	} else if (line->kind == LINE_RELEASE) {
		add_release(assembler, line);
	} else if (line->kind == LINE_UNLOADING) {
		assembler->has_unloading = true;
		assembler->unloading = *line;
	}
}

NOINLINE static void add_other_line(struct assembler *assembler, const struct log_line *line)
{
	switch (line->kind) {
	case LINE_SUMMARY:
		add_summary(assembler, line);
		break;
	case LINE_STATISTICS:
		settle_row(assembler);
		assembler->has_row = true;
		assembler->row = *line;
		set_text(&assembler->row_name, line->name);
		break;
	case LINE_INITIATED:
	case LINE_ENTERING:
		settle_row(assembler);
		if (line->kind == LINE_INITIATED || assembler->open->reached)
			abandon_open(assembler);
		open_draft(assembler, line)->reached = line->kind == LINE_ENTERING;
		set_text(&assembler->open->operation, line->name);
		break;
	case LINE_PASS:
	case LINE_DISARMING:
		roll_call_add(&open_draft(assembler, line)->call, line);
		break;
	case LINE_EXCLUSIVE:
	case LINE_RESPONSE:
	case LINE_COLLECTION:
	case LINE_RELEASE:
	case LINE_UNLOADING:
	case LINE_UNLOADED:
		add_openj9_line(assembler, line);
		break;
	case LINE_HANDSHAKE:
		log_record_logged(&assembler->record, line->name, &line->times, &line->stamp)
			->kind = KIND_HANDSHAKE;
		emit(assembler);
		break;
	case LINE_LINKING:
		log_record_start(&assembler->record, EVENT_LOG_LINKING, &line->stamp)->log_linking =
			(struct event_log_linking){line->name, line->linking.ns,
						   line->linking.count};
		emit(assembler);
		break;
	default:
		break;
	}
}

FLATTEN void assembler_add(struct assembler *assembler, const struct log_line *line)
{
	if (line_is_about_thread(line))
		add_thread_line(assembler, line);
	else
		add_other_line(assembler, line);
}

bool assembler_add_gc(struct assembler *assembler, const struct log_line *line)
{
	if (line_is_about_stall(line)) {
		collections_idle(&assembler->collections);
		stall_lines_add(&assembler->stalls, line);
		return true;
	}
	if (line->kind <= LAST_ORDERED_LINE) {
		settle_row(assembler);
		stall_lines_flush(&assembler->stalls);
	}

	bool is_whole = collections_add(&assembler->collections, line);

	/* After the cycle, which tells whether the heap was full. */
	if (line->kind == LINE_CYCLE)
		stall_lines_flush(&assembler->stalls);
	return is_whole;
}

void assembler_limit_heap(struct assembler *assembler, int64_t bytes)
{
	collections_limit_heap(&assembler->collections, bytes);
}

void assembler_idle(struct assembler *assembler)
{
	collections_idle(&assembler->collections);
	stall_lines_flush(&assembler->stalls);
}

void assembler_finish(struct assembler *assembler)
{
	struct draft *open = assembler->open;

	settle_row(assembler);
	emit_unloading(assembler, NULL);
	assembler_hurry(assembler);
	/* A collection that is cut off with its safepoint is not counted beside it. */
	if (open->active)
		collections_take_rest(&assembler->collections, &open->pause);
	abandon_open(assembler);
	collections_finish(&assembler->collections);
	stall_lines_flush(&assembler->stalls);
}

void assembler_free(struct assembler *assembler)
{
	if (!assembler)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(assembler->drafts); i++) {
		text_free(&assembler->drafts[i].operation);
		text_free(&assembler->drafts[i].last_thread);
		roll_call_free(&assembler->drafts[i].call);
	}
	stall_lines_free(&assembler->stalls);
	text_free(&assembler->row_name);
	free(assembler);
}
