#include "logs/records/traced_log.h"

#include <stdlib.h>

/* A stamp in milliseconds is cut or rounded, and on some JDKs counts from a moment of its own. */
#define COARSE_ERROR_NS (2 * NS_PER_MS)
/* An uptime in nanoseconds goes through a double, and a time namespace's offset is read twice. */
#define EXACT_ERROR_NS (2 * NS_PER_US)
#define NEAR_NS (10 * NS_PER_S)

static bool is_shortly_before(int64_t instant_ns, int64_t near_ns)
{
	return near_ns != NS_UNKNOWN && instant_ns < near_ns + NS_PER_S &&
	       instant_ns > near_ns - NEAR_NS;
}

void jvm_clocks_learn(struct jvm_clocks *clocks, const struct log_stamp *stamp, int64_t near_ns)
{
	if (clocks->nanos != NANOS_UNDECIDED || stamp->nanos == NS_UNKNOWN)
		return;

	int64_t as_monotonic_ns = stamp->nanos + clocks->monotonic_ns;

	if (stamp->uptime_ns != NS_UNKNOWN) {
		bool alike =
			!stamp->exact_uptime && llabs(stamp->nanos - stamp->uptime_ns) < NS_PER_S;

		clocks->nanos = alike ? NANOS_SINCE_START : NANOS_SINCE_BOOT;
	} else if (clocks->origin_ns &&
		   (as_monotonic_ns < clocks->origin_ns ||
		    is_shortly_before(stamp->nanos + clocks->origin_ns, near_ns))) {
		clocks->nanos = NANOS_SINCE_START;
	} else if (is_shortly_before(as_monotonic_ns, near_ns)) {
		clocks->nanos = NANOS_SINCE_BOOT;
	}
}

static void set_span(struct event_logged *line, int64_t instant_ns, int64_t error_ns)
{
	line->earliest_ns = MAX(instant_ns - error_ns, 0);
	line->latest_ns = MAX(instant_ns + error_ns, 0);
}

void jvm_clocks_place(const struct jvm_clocks *clocks, const struct log_stamp *stamp,
		      struct event_logged *line)
{
	bool has_nanos = stamp->nanos != NS_UNKNOWN;

	if (has_nanos && clocks->nanos == NANOS_SINCE_BOOT)
		set_span(line, stamp->nanos + clocks->monotonic_ns, EXACT_ERROR_NS);
	else if (has_nanos && clocks->nanos == NANOS_SINCE_START && clocks->origin_ns)
		set_span(line, stamp->nanos + clocks->origin_ns, EXACT_ERROR_NS);
	else if (stamp->uptime_ns != NS_UNKNOWN && clocks->origin_ns)
		set_span(line, stamp->uptime_ns + clocks->origin_ns, COARSE_ERROR_NS);
	if (stamp->wall_ns == NS_UNKNOWN || !clocks->wall_ns)
		return;

	int64_t dated_ns = stamp->wall_ns - clocks->wall_ns;

	/* An uptime that the date belies is that of another run. */
	if (line->latest_ns != NS_UNKNOWN &&
	    (stamp->relayed || llabs(dated_ns - line->latest_ns) < NEAR_NS))
		return;
	set_span(line, dated_ns, stamp->relayed ? NS_PER_S : COARSE_ERROR_NS);
	if (stamp->relayed)
		line->earliest_ns = NS_UNKNOWN;
}

static void drain(struct traced_log *log, size_t keep)
{
	while (log->window.count > keep)
		assembler_add(log->assembler, line_window_pop(&log->window));
}

void traced_log_add(struct traced_log *log, const struct log_line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct log_line *line = &lines[i];

		if (line->kind == LINE_DAMAGED || line->kind == LINE_OVERLONG) {
			log->damaged++;
		} else if (line->kind == LINE_DROPPED) {
			log->dropped = add_saturating(log->dropped, line->messages);
		} else if (line_is_about_gc(line)) {
			drain(log, 0);
			log->damaged += !assembler_add_gc(log->assembler, line);
		} else if (line->kind != LINE_STATISTICS) {
			drain(log, WINDOW_LINES - 1);
			line_window_push(&log->window, line);
		}
	}
	line_window_keep(&log->window);
}

void traced_log_flush(struct traced_log *log)
{
	drain(log, 0);
	assembler_hurry(log->assembler);
	assembler_idle(log->assembler);
}

static void emit(const struct traced_log *log, struct event *event, int64_t now_ns)
{
	event->jvm = log->jvm;
	event->time_ns = now_ns;
	log->out->event(log->out, event);
}

void traced_log_announce(struct traced_log *log, enum log_content content, int64_t now_ns)
{
	if (content <= log->announced)
		return;
	log->content = log->announced = content;
	emit(log,
	     &(struct event){.type = EVENT_LOG_FOLLOWED,
			     .log_followed = {log->path, content == CONTENT_COLLECTIONS}},
	     now_ns);
}

void traced_log_emit(struct traced_log *log, const struct event_logged *line, int64_t now_ns)
{
	traced_log_announce(log, line->gc_only ? CONTENT_COLLECTIONS : CONTENT_SAFEPOINTS, now_ns);
	emit(log, &(struct event){.type = EVENT_LOGGED, .logged = *line}, now_ns);
}

void traced_log_gap(struct traced_log *log, int64_t messages, const char *note, int64_t now_ns)
{
	if (log->content == CONTENT_SAFEPOINTS)
		emit(log, &(struct event){.type = EVENT_LOG_GAP, .log_gap.messages = messages},
		     now_ns);
	if (note)
		emit(log, &(struct event){.type = EVENT_NOTE, .note.text = note}, now_ns);
}

void traced_log_report(struct traced_log *log, int64_t now_ns)
{
	const char *note = "the JVM dropped log messages, " LOG_DROPS_ADVICE;

	if (log->damaged)
		emit(log, &(struct event){.type = EVENT_LOSS, .loss.damaged_lines = log->damaged},
		     now_ns);
	if (log->dropped)
		traced_log_gap(log, log->dropped, log->noted_drops ? NULL : note, now_ns);
	log->noted_drops |= log->dropped;
	log->damaged = log->dropped = 0;
}

void traced_log_free(struct traced_log *log)
{
	assembler_free(log->assembler);
	line_window_free(&log->window);
}
