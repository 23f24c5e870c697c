/*
 * Most waits are logged as they end, with their lengths. One that overlaps the open stall and is of
 * its kind joins it; any other opens the next. Before JDK 25, a wait for JNI critical regions is
 * logged as it begins instead, and all such waits end at the line of the last thread to leave one.
 */
#include "logs/records/stall_lines.h"

#define WAIT_LIMIT 1024
/* Waits that follow each other so closely may overlap: stamps are rounded. */
#define STAMP_ERROR_NS NS_PER_MS

static void forget(struct stall_lines *stalls)
{
	stalls->waits.count = 0;
	stalls->has_no_end = false;
	arena_reset(&stalls->names);
}

/* How much of it, from its begin on, was part of the stall before. */
static int64_t overlap_ns(const struct stall_lines *stalls, const struct log_record *record)
{
	int64_t since_ns;

	if (!stalls->has_previous ||
	    !log_stamp_lead(&record->stamp, &stalls->previous_end, &since_ns))
		return 0;
	return MIN(MAX(record->begun_ns - since_ns, 0), record->begun_ns);
}

void stall_lines_flush(struct stall_lines *stalls)
{
	struct log_record *record = &stalls->record;
	struct event_log_stall *stall = &record->event.log_stall;

	if (!stalls->waits.count || stalls->has_no_end)
		return;
	vec_each(wait, &stalls->waits)
		wait->after_ns -= stalls->begin_ns;
	log_record_start(record, EVENT_LOG_STALL, &stalls->first);
	log_stamp_shift(&record->stamp, stalls->end_ns);
	record->begun_ns = stalls->end_ns - stalls->begin_ns;
	*stall = stalls->open;
	stall->begin_ns = NS_UNKNOWN;
	stall->overlap_ns = overlap_ns(stalls, record);
	stall->waits = stalls->waits.items;
	stall->wait_count = stalls->waits.count;
	stalls->has_previous = true;
	stalls->previous_end = record->stamp;
	stalls->out->record(stalls->out, record);
	forget(stalls);
}

/* Lines without stamps are taken to be written at once. */
static int64_t instant_of(const struct stall_lines *stalls, const struct log_line *line)
{
	int64_t ns;

	return log_stamp_lead(&line->stamp, &stalls->first, &ns) && llabs(ns) < LOG_DURATION_LIMIT
		       ? ns
		       : 0;
}

static bool belongs(const struct stall_lines *stalls, const struct log_line *line)
{
	int64_t end_ns = instant_of(stalls, line);

	if (!stalls->waits.count || stalls->has_no_end != (line->kind == LINE_STALL_BEGUN) ||
	    stalls->open.heap_wait != line->stall.heap_wait)
		return false;
	return stalls->has_no_end ||
	       (stalls->waits.count < WAIT_LIMIT && end_ns > -NS_PER_S && end_ns < NS_PER_S &&
		end_ns - line->stall.ns <= stalls->end_ns + STAMP_ERROR_NS);
}

static void add_wait(struct stall_lines *stalls, const struct log_line *line)
{
	if (!belongs(stalls, line)) {
		stall_lines_flush(stalls);
		forget(stalls);
		stalls->open = (struct event_log_stall){
			.kind = line->stall.heap_wait ? STALL_ALLOCATION : STALL_JNI_CRITICAL,
			.heap_wait = line->stall.heap_wait,
		};
		stalls->first = line->stamp;
		stalls->begin_ns = stalls->end_ns = 0;
		stalls->has_no_end = line->kind == LINE_STALL_BEGUN;
	}

	int64_t end_ns = instant_of(stalls, line), begin_ns = end_ns - line->stall.ns;

	stalls->begin_ns = MIN(stalls->begin_ns, begin_ns);
	stalls->end_ns = MAX(stalls->end_ns, end_ns);
	if (stalls->waits.count < WAIT_LIMIT)
		*vec_push(&stalls->waits) = (struct logged_wait){
			arena_strdup(&stalls->names, line->name), begin_ns, line->stall.ns};
}

static void end_waits(struct stall_lines *stalls, const struct log_line *line)
{
	if (!stalls->has_no_end)
		return;
	stalls->has_no_end = false;
	stalls->end_ns = MAX(stalls->end_ns, instant_of(stalls, line));
	stalls->open.holder = line->name;
	vec_each(wait, &stalls->waits)
		wait->ns = stalls->end_ns - wait->after_ns;
	stall_lines_flush(stalls);
}

void stall_lines_add(struct stall_lines *stalls, const struct log_line *line)
{
	if (line->kind == LINE_STALLS_ENDED)
		end_waits(stalls, line);
	else
		add_wait(stalls, line);
}

void stall_lines_free(struct stall_lines *stalls)
{
	vec_free(&stalls->waits);
	arena_free(&stalls->names);
}
