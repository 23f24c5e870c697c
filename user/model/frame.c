#include "model/frame.h"

struct frame *frames_copy(struct arena *arena, const struct frame *frames, size_t depth)
{
	struct frame *copy = arena_copy(arena, frames, depth, sizeof(*frames));

	for (size_t i = 0; i < depth; i++)
		copy[i].name = arena_strdup(arena, frames[i].name);
	return copy;
}
