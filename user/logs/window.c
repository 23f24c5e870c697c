#include "logs/window.h"

/* A stamp that is further back shows a change of the clock, not a race. */
#define DISORDER_LIMIT_NS NS_PER_S

static bool belongs_before(const struct log_line *line, const struct log_line *other)
{
	int64_t lead_ns = log_stamp_time(&other->stamp) - log_stamp_time(&line->stamp);

	/* OpenJ9 writes in order, and a row of statistics is stamped with its safepoint's begin. */
	return lead_ns > 0 && lead_ns < DISORDER_LIMIT_NS && !line_is_openj9(line) &&
	       line->kind != LINE_STATISTICS &&
	       log_stamp_clocks(&line->stamp) == log_stamp_clocks(&other->stamp);
}

void line_window_push(struct line_window *window, const struct log_line *line)
{
	size_t index = window->count++;

	for (; index && belongs_before(line, line_window_at(window, index - 1)); index--)
		window->lines[(window->first + index) % WINDOW_LINES] =
			line_window_at(window, index - 1);
	window->lines[(window->first + index) % WINDOW_LINES] = line;
}

const struct log_line *line_window_pop(struct line_window *window)
{
	window->count--;
	return window->lines[window->first++ % WINDOW_LINES];
}

void line_window_keep(struct line_window *window)
{
	window->newest = !window->newest;

	struct arena *arena = &window->copies[window->newest];

	arena_reset(arena);
	for (size_t i = 0; i < window->count; i++) {
		struct log_line *copy =
			arena_copy(arena, line_window_at(window, i), 1, sizeof(*copy));

		copy->name = arena_strdup(arena, copy->name);
		window->lines[(window->first + i) % WINDOW_LINES] = copy;
	}
}

void line_window_free(struct line_window *window)
{
	arena_free(&window->copies[0]);
	arena_free(&window->copies[1]);
}
