#include "flight/backlog.h"

void backlog_add(struct backlog *backlog, const struct event *event)
{
	struct generation *young = &backlog->young;

	*vec_push(&young->events) = (struct held_event){
		.packed = event_pack(&young->arena, event), .type = event->type, .jvm = event->jvm};
}

void backlog_set_stand_in(struct backlog *backlog, int64_t number, const struct event *event)
{
	struct generation *generation =
		number >= backlog->young.first ? &backlog->young : &backlog->old;

	backlog_at(backlog, number)->stand_in = event_pack(&generation->arena, event);
}

void backlog_age(struct backlog *backlog)
{
	struct generation spare = backlog->old;

	spare.first = backlog_end(backlog);
	arena_reset(&spare.arena);
	/* Or a storm would set its size for good. */
	if (spare.events.count < spare.events.capacity / 8)
		vec_free(&spare.events);
	spare.events.count = 0;
	backlog->old = backlog->young;
	backlog->young = spare;
}

void backlog_free(struct backlog *backlog)
{
	vec_free(&backlog->old.events);
	vec_free(&backlog->young.events);
	arena_free(&backlog->old.arena);
	arena_free(&backlog->young.arena);
}
