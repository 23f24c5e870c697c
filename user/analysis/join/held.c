#include "analysis/join/held.h"

#include <assert.h>
#include <stdlib.h>

/* What any copy takes, roughly. */
#define LINE_BYTES 384
#define SAFEPOINT_BYTES 1024

static struct held *enqueue(struct held_queue *queue, size_t bytes)
{
	struct held *held = xcalloc(1, sizeof(*held));

	held->bytes = bytes;
	*(queue->first ? &queue->last->next : &queue->first) = held;
	queue->last = held;
	queue->bytes += bytes;
	return held;
}

void hold_line(struct held_queue *queue, const struct event_logged *line, int64_t start_ns)
{
	struct held *held =
		enqueue(queue, LINE_BYTES + line->thread_count * sizeof(*line->threads));
	struct arena *arena = &held->arena;
	struct event_logged *copy = arena_copy(arena, line, 1, sizeof(*line));

	copy->operation = arena_strdup(arena, line->operation);
	copy->last_thread = NULL;
	copy->threads =
		arena_copy(arena, line->threads, line->thread_count, sizeof(*line->threads));
	copy->gc = collection_copy(arena, &line->gc);
	copy->earliest_ns =
		line->earliest_ns == NS_UNKNOWN ? BEFORE_ALL_NS : line->earliest_ns - start_ns;
	copy->latest_ns = line->latest_ns == NS_UNKNOWN ? AFTER_ALL_NS : line->latest_ns - start_ns;
	held->line = copy;
}

void hold_safepoint(struct held_queue *queue, const struct episode *safepoint)
{
	const struct timeline *timeline = safepoint->timeline;
	size_t bytes =
		SAFEPOINT_BYTES + safepoint->thread_count * (sizeof(*safepoint->threads) + 32);

	for (size_t i = 0; timeline && i < timeline->lane_count; i++)
		bytes += sizeof(struct lane) + timeline->lanes[i].count * sizeof(struct interval);

	struct held *held = enqueue(queue, bytes);

	held->safepoint = episode_copy(&held->arena, safepoint);
}

void held_drop_first(struct held_queue *queue)
{
	struct held *held = queue->first;

	assert(held);
	queue->first = held->next;
	queue->bytes -= held->bytes;
	arena_free(&held->arena);
	free(held);
}

void held_drop_all(struct held_queue *queue)
{
	while (queue->first)
		held_drop_first(queue);
}
