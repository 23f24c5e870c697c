#include "logs/records/window.h"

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
