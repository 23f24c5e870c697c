#include "flight/standing.h"

#include <stdlib.h>

#include "recording/copy.h"

struct standing_event {
	struct arena arena;
	struct packed_event *packed;
};

static void free_event(void *pointer)
{
	struct standing_event *kept = pointer;

	if (kept)
		arena_free(&kept->arena);
	free(kept);
}

void standing_put(struct table *events, uint64_t key, const struct event *event)
{
	struct standing_event *kept = xcalloc(1, sizeof(*kept));

	kept->packed = event_pack(&kept->arena, event);
	free_event(table_put(events, key, kept));
}

bool standing_get(const struct table *events, uint64_t key, struct event *event)
{
	const struct standing_event *kept = table_get(events, key);

	if (kept)
		event_unpack(kept->packed, event);
	return kept;
}

void standing_remove(struct table *events, uint64_t key)
{
	free_event(table_remove(events, key));
}

void standing_repeat(const struct table *events, int64_t now_ns, struct event_sink *out)
{
	struct event event;

	table_each(slot, events) {
		event_unpack(((const struct standing_event *)slot->value)->packed, &event);
		event.time_ns = now_ns;
		out->event(out, &event);
	}
}

void standing_free(struct table *events)
{
	table_free(events, free_event);
}
