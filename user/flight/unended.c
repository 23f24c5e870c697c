#include "flight/unended.h"

#include "base/vec.h"

static uint64_t key_of(const struct event_begin *begin)
{
	return (uint64_t)begin->kind << 32 |
	       (kinds[begin->kind].stops_the_world ? 0 : (uint32_t)begin->tid);
}

static bool is_ended_by(const struct unended *unended, const struct event_begin *begin,
			const struct event *event)
{
	switch (event->type) {
	case EVENT_END:
		return event->end.kind == begin->kind &&
		       (event->end.id == begin->id || kinds[begin->kind].stops_the_world);
	case EVENT_THREAD_GONE:
		return event->thread_gone.tid == begin->tid;
	case EVENT_LOSS:
		/* The JVM itself shows whether its world is still stopped. */
		return !kinds[begin->kind].stops_the_world;
	default:
		return unended->is_in_doubt && !event->window.open;
	}
}

static void forget_ended(struct unended *unended, const struct event *event)
{
	VEC(uint64_t) ended = {0};
	struct event kept;

	table_each(slot, &unended->begins)
		if (standing_get(&unended->begins, slot->key, &kept) &&
		    is_ended_by(unended, &kept.begin, event))
			*vec_push(&ended) = slot->key;
	vec_each(key, &ended)
		standing_remove(&unended->begins, *key);
	vec_free(&ended);
	if (!unended->begins.count)
		unended_free(unended);
}

/* Its operation may have been unknown as it began. */
static void confirm(struct unended *unended, const struct event_end *stamps)
{
	uint64_t key = key_of(&(struct event_begin){.kind = stamps->kind, .tid = stamps->tid});
	struct event kept;

	if (!standing_get(&unended->begins, key, &kept) || kept.begin.id != stamps->id)
		return;
	unended->is_in_doubt = false;
	kept.begin.operation = stamps->operation ?: kept.begin.operation;
	standing_put(&unended->begins, key, &kept);
}

/* A check tells only of changes, so each thread that is still awaited gets one of its own. */
static void checked(struct unended *unended, const struct event *event)
{
	for (size_t i = 0; i < event->check.count; i++) {
		const int32_t *tid = &event->check.tids[i];

		if (*tid < 0)
			standing_remove(&unended->checks, -(int64_t)*tid);
		else
			standing_put(&unended->checks, *tid,
				     &(struct event){EVENT_CHECK, event->jvm,
						     .check = {event->check.tid, tid, 1}});
	}
}

static void note_thread(struct unended *unended, const struct event *event)
{
	switch (event->type) {
	case EVENT_CHECK:
		return checked(unended, event);
	case EVENT_BLOCK:
		return standing_remove(&unended->checks, event->block.tid);
	case EVENT_SWITCH_OUT:
		return standing_put(&unended->states, event->switch_out.tid, event);
	case EVENT_SWITCH_IN:
		return standing_put(&unended->states, event->switch_in.tid, event);
	case EVENT_WAKE:
		return standing_put(&unended->states, event->wake.tid, event);
	case EVENT_STATUS:
		return standing_put(&unended->states, event->status.place.tid, event);
	case EVENT_SAMPLE:
		return standing_put(&unended->samples, event->sample.tid, event);
	default:
		return;
	}
}

void unended_note(struct unended *unended, const struct event *event)
{
	if (event->type == EVENT_BEGIN) {
		if (kinds[event->begin.kind].stops_the_world)
			unended->is_in_doubt = false;
		return standing_put(&unended->begins, key_of(&event->begin), event);
	}
	if (!unended->begins.count)
		return;
	unended->is_in_doubt |= event->type == EVENT_LOSS;
	if (event->type == EVENT_STILL_OPEN)
		confirm(unended, &event->still_open.stamps);
	else if (event->type == EVENT_END || event->type == EVENT_THREAD_GONE ||
		 event->type == EVENT_LOSS || event->type == EVENT_WINDOW)
		forget_ended(unended, event);
	else
		note_thread(unended, event);
}

static int by_time(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns);
}

void unended_repeat(const struct unended *unended, uint32_t jvm, int64_t now_ns,
		    struct event_sink *out)
{
	VEC(struct event) begins = {0};

	table_each(slot, &unended->begins)
		standing_get(&unended->begins, slot->key, vec_push(&begins));
	if (!begins.count)
		return;
	/* A pause may hold a handshake, which must then come second. */
	vec_sort(&begins, by_time);
	now_ns = MAX(now_ns, vec_last(&begins)->time_ns);
	out->event(out, &(struct event){EVENT_WINDOW, jvm, now_ns, .window = {true}});
	vec_each(begin, &begins) {
		begin->begin.before_trace = true;
		out->event(out, begin);
	}
	vec_free(&begins);
	standing_repeat(&unended->states, now_ns, out);
	standing_repeat(&unended->checks, now_ns, out);
	standing_repeat(&unended->samples, now_ns, out);
}

void unended_free(struct unended *unended)
{
	standing_free(&unended->begins);
	standing_free(&unended->states);
	standing_free(&unended->checks);
	standing_free(&unended->samples);
	unended->is_in_doubt = false;
}
