/* Many small allocations that are freed together. Zero-initialise one to start. */
#pragma once

#include "base/util.h"

struct arena {
	struct arena_block *newest;
};

/* Zeroed. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* NULL for an empty array. */
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size);
/* NULL stays NULL. */
const char *arena_strdup(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* Forgets the contents and keeps one block, so that a reused arena seldom calls malloc. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
