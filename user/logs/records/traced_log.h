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

/* The join takes whole safepoints only. */
static inline bool is_joinable(const struct log_record *record)
{
	const struct event *event = &record->event;

	return event->type == EVENT_LOGGED && event->logged.kind == KIND_SAFEPOINT &&
	       event->logged.complete;
}

/* Zero-initialise one, and set `assembler`. */
struct traced_log {
	struct assembler *assembler;
	struct line_window window;
	int64_t damaged, dropped; /* since the last report */
	bool noted_drops;
};

void traced_log_add(struct traced_log *log, const struct log_line *lines, size_t count);
/* Emits every safepoint whose last line is in. */
void traced_log_flush(struct traced_log *log);
/* Emits what was damaged or dropped since the last call. */
void traced_log_report(struct traced_log *log, uint32_t jvm, int64_t now_ns,
		       struct event_sink *out);
void traced_log_free(struct traced_log *log);
