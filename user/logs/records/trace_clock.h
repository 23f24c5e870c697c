/* Places the stamps of logs that are read alone on one clock. Zero-initialise each to start. */
#pragma once

#include "logs/syntax/stamp.h"

/* The trace's start: far enough from 0 for any uptime before it. */
#define TRACE_CLOCK_START_NS (1000000000 * NS_PER_S)

/* What to add to one of a log's clocks. */
struct clock_offset {
	bool known;
	int64_t ns;
};

struct trace_clock {
	struct clock_offset wall;
	/* Since the start. Logs that are joined in the wrong order reach back before it. */
	int64_t earliest_ns, latest_ns;
};

/* The clocks that start anew with each run of a JVM. */
struct run_clock {
	struct clock_offset nanos, uptime;
};

/*
 * The instant `begun_ns` before the stamp, or NS_UNKNOWN. What lasts `length_ns` from there is then
 * part of the trace. A run that shares no clock with those before it follows them at once.
 */
int64_t trace_clock_place(struct trace_clock *clock, struct run_clock *run,
			  const struct log_stamp *stamp, int64_t begun_ns, int64_t length_ns);

/* Never goes back, and is as far from the start as the logs so far are long. */
static inline int64_t trace_clock_now(const struct trace_clock *clock)
{
	return TRACE_CLOCK_START_NS + clock->latest_ns - clock->earliest_ns;
}
