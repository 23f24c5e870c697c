/* Turns the lines of a traced JVM's log into events on the trace clock, for the join. */
#pragma once

#include "logs/records/assemble.h"
#include "logs/records/window.h"

enum nanos_origin {
	NANOS_UNDECIDED,
	NANOS_SINCE_BOOT,
	NANOS_SINCE_START,
};

/* How a JVM's stamps relate to the trace clock. */
struct jvm_clocks {
	int64_t monotonic_ns; /* to add to its CLOCK_MONOTONIC */
	int64_t origin_ns;    /* to add to its uptime; 0: not known */
	int64_t wall_ns;      /* to take from a date; 0: not known */
	enum nanos_origin nanos;
};

/* Decides what a lone stamp in nanoseconds counts from. It was taken shortly before `near_ns`. */
void jvm_clocks_learn(struct jvm_clocks *clocks, const struct log_stamp *stamp, int64_t near_ns);
/* Sets the line's earliest_ns and latest_ns, as far as they are known. */
void jvm_clocks_place(const struct jvm_clocks *clocks, const struct log_stamp *stamp,
		      struct event_logged *line);

/* The join takes whole pauses only, and finds a collection's safepoint by its stamp alone. */
static inline bool is_joinable(const struct log_record *record)
{
	const struct event *event = &record->event;

	return event->type == EVENT_LOGGED && event->logged.kind == KIND_SAFEPOINT &&
	       event->logged.complete &&
	       (!event->logged.gc_only || log_stamp_clocks(&record->stamp));
}

enum log_content {
	CONTENT_UNKNOWN,
	CONTENT_COLLECTIONS,
	CONTENT_SAFEPOINTS, /* and perhaps their collections */
};

/* Zero-initialise one, and set the first four. */
struct traced_log {
	struct assembler *assembler;
	struct event_sink *out;
	uint32_t jvm;
	const char *path;

	enum log_content content, announced;
	struct line_window window;
	int64_t damaged, dropped; /* since the last report */
	bool noted_drops;
};

void traced_log_add(struct traced_log *log, const struct log_line *lines, size_t count);
/* Gives the assembler's sink every pause whose last line is in. */
void traced_log_flush(struct traced_log *log);

/* These emit events. */

/* Says that the log is followed, unless it is known to have as much already. */
void traced_log_announce(struct traced_log *log, enum log_content content, int64_t now_ns);
void traced_log_emit(struct traced_log *log, const struct event_logged *line, int64_t now_ns);
/* So many messages are missing; 0: any number. `note` may be NULL. */
void traced_log_gap(struct traced_log *log, int64_t messages, const char *note, int64_t now_ns);
/* What was damaged or dropped since the last call. */
void traced_log_report(struct traced_log *log, int64_t now_ns);

void traced_log_free(struct traced_log *log);
