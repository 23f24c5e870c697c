#include "flight/open_waits.h"

static uint64_t lock_of(const struct event_waited *wait)
{
	return wait->kind == STALL_JNI_CRITICAL ? LOCK_OF_JNI : wait->lock;
}

static void count_waiter(struct open_waits *open, uint64_t lock, intptr_t change)
{
	intptr_t count = (intptr_t)table_get(&open->waiter_counts, lock) + change;

	if (count) {
		table_put(&open->waiter_counts, lock, (void *)count);
		return;
	}
	table_remove(&open->waiter_counts, lock);
	standing_remove(&open->holds, lock);
}

static void end_wait(struct open_waits *open, int32_t tid, int64_t end_ns)
{
	struct event kept;

	if (!standing_get(&open->waits, tid, &kept) || end_ns < kept.waited.begin_ns)
		return;
	count_waiter(open, lock_of(&kept.waited), -1);
	standing_remove(&open->waits, tid);
}

static void waited(struct open_waits *open, const struct event *event)
{
	const struct event_waited *wait = &event->waited;

	if (wait->end_ns) {
		end_wait(open, wait->tid, wait->end_ns);
		if (!table_get(&open->waits, wait->tid))
			standing_remove(&open->stacks, wait->tid);
		return;
	}
	count_waiter(open, lock_of(wait), 1);
	end_wait(open, wait->tid, INT64_MAX);
	standing_put(&open->waits, wait->tid, event);
}

void open_waits_note(struct open_waits *open, const struct event *event)
{
	switch (event->type) {
	case EVENT_WAITED:
		return waited(open, event);
	case EVENT_HELD:
		if (table_get(&open->waiter_counts, event->held.lock))
			standing_put(&open->holds, event->held.lock, event);
		return;
	case EVENT_WHEREABOUTS:
		return standing_put(&open->stacks, event->whereabouts.tid, event);
	case EVENT_THREAD_GONE:
		end_wait(open, event->thread_gone.tid, INT64_MAX);
		return standing_remove(&open->stacks, event->thread_gone.tid);
	case EVENT_LOSS:
		/* An end may be among them. What is still open is announced again. */
		standing_free(&open->waits);
		standing_free(&open->holds);
		return table_free(&open->waiter_counts, NULL);
	default:
		return;
	}
}

/* At its own time, since a wait or a hold is judged as far as that. */
static void repeat(const struct table *events, uint64_t key, struct event_sink *out)
{
	struct event event;

	if (standing_get(events, key, &event))
		out->event(out, &event);
}

void open_waits_repeat(const struct open_waits *open, struct event_sink *out)
{
	struct event hold;

	table_each(slot, &open->waits) {
		repeat(&open->stacks, slot->key, out);
		repeat(&open->waits, slot->key, out);
	}
	table_each(slot, &open->holds) {
		if (standing_get(&open->holds, slot->key, &hold) &&
		    !table_get(&open->waits, hold.held.tid))
			repeat(&open->stacks, hold.held.tid, out);
		repeat(&open->holds, slot->key, out);
	}
}

void open_waits_free(struct open_waits *open)
{
	standing_free(&open->waits);
	standing_free(&open->stacks);
	standing_free(&open->holds);
	table_free(&open->waiter_counts, NULL);
}
