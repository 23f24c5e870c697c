/* Copies of events by a key, each until the next one replaces it. A zeroed table is empty. */
#pragma once

#include "base/table.h"
#include "model/event.h"

static inline uint64_t standing_key(enum event_type type, int32_t tid)
{
	return (uint64_t)type << 32 | (uint32_t)tid;
}

void standing_put(struct table *events, uint64_t key, const struct event *event);
/* False if there is none. What it points to lasts until it is replaced or removed. */
bool standing_get(const struct table *events, uint64_t key, struct event *event);
void standing_remove(struct table *events, uint64_t key);
/* Emits each, as of `now_ns`. */
void standing_repeat(const struct table *events, int64_t now_ns, struct event_sink *out);
void standing_free(struct table *events);
