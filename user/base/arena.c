#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SMALLEST_BLOCK 1024
#define LARGEST_SHARED_BLOCK 65536

struct arena_block {
	struct arena_block *older;
	size_t used, size;
	uint64_t data[];
};

static void *take(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->newest;

	size = roundup(size, sizeof(uint64_t));
	if (!block || block->size - block->used < size) {
		size_t next = block ? MIN(2 * block->size, LARGEST_SHARED_BLOCK) : SMALLEST_BLOCK;

		block = xreallocarray(NULL, 1, sizeof(*block) + MAX(next, size));
		*block = (struct arena_block){.older = arena->newest, .size = MAX(next, size)};
		arena->newest = block;
	}
	block->used += size;
	return (char *)block->data + block->used - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(take(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t item_size)
{
	return count ? memcpy(take(arena, count * item_size), items, count * item_size) : NULL;
}

const char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);

	size_t size = (size_t)MAX(length, 0) + 1;
	char *text = arena_alloc(arena, size);

	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena_reset(struct arena *arena)
{
	if (!arena->newest)
		return;
	free_blocks(arena->newest->older);
	arena->newest->older = NULL;
	arena->newest->used = 0;
}

void arena_free(struct arena *arena)
{
	free_blocks(arena->newest);
	arena->newest = NULL;
}
