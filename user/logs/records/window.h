/*
 * Puts lines back in the order of their stamps, as far as a short queue can: a thread takes its
 * stamp before it takes the log's lock. Zero-initialise one to start.
 */
#pragma once

#include "base/arena.h"
#include "logs/syntax/line.h"

#define WINDOW_LINES 64

struct line_window {
	const struct log_line *lines[WINDOW_LINES];
	size_t first, count;
	struct arena copies[2];
	bool newest;
};

static inline const struct log_line *line_window_at(const struct line_window *window, size_t index)
{
	return window->lines[(window->first + index) % WINDOW_LINES];
}

/* A stamp that is further back shows a change of the clock, not a race. */
#define DISORDER_LIMIT_NS NS_PER_S

static inline bool belongs_before(const struct log_line *line, const struct log_line *other)
{
	int64_t lead_ns = log_stamp_time(&other->stamp) - log_stamp_time(&line->stamp);

	/* OpenJ9 writes in order, and a row of statistics is stamped with its safepoint's begin. */
	return lead_ns > 0 && lead_ns < DISORDER_LIMIT_NS && !line_is_openj9(line) &&
	       line->kind != LINE_STATISTICS &&
	       log_stamp_clocks(&line->stamp) == log_stamp_clocks(&other->stamp);
}

/* The window must have room. It does not copy the line. */
static inline void line_window_push(struct line_window *window, const struct log_line *line)
{
	size_t index = window->count++;

	for (; index && belongs_before(line, line_window_at(window, index - 1)); index--)
		window->lines[(window->first + index) % WINDOW_LINES] =
			line_window_at(window, index - 1);
	window->lines[(window->first + index) % WINDOW_LINES] = line;
}

/* The window must not be empty. */
static inline const struct log_line *line_window_pop(struct line_window *window)
{
	window->count--;
	return window->lines[window->first++ % WINDOW_LINES];
}

/* Copies the lines that it holds, whose memory is about to be used again. */
void line_window_keep(struct line_window *window);
void line_window_free(struct line_window *window);
