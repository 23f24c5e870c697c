#include "model/verdict.h"

#include "base/table.h"

static struct run_queue *copy_queue(struct arena *arena, const struct run_queue *queue)
{
	struct run_queue *copy = arena_copy(arena, queue, 1, sizeof(*copy));

	for (size_t i = 0; i < copy->offender_count; i++) {
		struct offender *offender = &copy->offenders[i];

		offender->name = arena_strdup(arena, offender->name);
		offender->names = process_names_copy(arena, &offender->names);
		offender->busiest_thread = arena_strdup(arena, offender->busiest_thread);
	}
	return copy;
}

void verdict_copy(struct arena *arena, struct verdict *verdict)
{
	const char **texts[] = {
		&verdict->step.thread,	&verdict->subject,	     &verdict->sleep.subject,
		&verdict->quota.cgroup, &verdict->held_lock.subject, &verdict->waiter,
		&verdict->holder,	&verdict->virtual_thread,    &verdict->method,
		&verdict->cgroup};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = arena_strdup(arena, *texts[i]);
	if (verdict->queue)
		verdict->queue = copy_queue(arena, verdict->queue);
	verdict->stack = frames_copy(arena, verdict->stack, verdict->depth);
}

uint64_t verdict_key(const struct verdict *verdict)
{
	/* Whatever kept a lock's holders from releasing it, the lock is the story. */
	if (held_a_lock(verdict))
		return table_key(verdict->subject, CAUSE_LOCK);

	uint64_t story = verdict->step.cause | verdict->work << 8 | verdict->sleep.kind << 16 |
			 verdict_behind(verdict) << 24;

	if (verdict->subject || verdict->sleep.kind || verdict_behind(verdict))
		return table_key(verdict->subject, story);
	return table_key(verdict->step.thread, story | (uint64_t)(verdict->step.phase + 1) << 32);
}
