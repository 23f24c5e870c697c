/*
 * Puts lines back in the order of their stamps, as far as a short queue can: a thread takes its
 * stamp before it takes the log's lock. Zero-initialise one to start.
 */
#pragma once

#include "base/arena.h"
#include "logs/line.h"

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

/* The window must have room. It does not copy the line. */
void line_window_push(struct line_window *window, const struct log_line *line);
/* The window must not be empty. */
const struct log_line *line_window_pop(struct line_window *window);
/* Copies the lines that it holds, whose memory is about to be used again. */
void line_window_keep(struct line_window *window);
void line_window_free(struct line_window *window);
