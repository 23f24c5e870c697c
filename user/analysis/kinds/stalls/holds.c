#include "analysis/kinds/stalls/holds.h"

/* Past this, the older half goes. */
#define MAX_HOLDS 4096

struct lock *lock_at(struct stall_watch *watch, uint64_t address, int64_t now)
{
	struct lock *lock = table_get(&watch->locks, address);

	if (!lock)
		table_put(&watch->locks, address, lock = xcalloc(1, sizeof(*lock)));
	lock->last_used = now;
	return lock;
}

static void free_hold(struct hold *hold)
{
	free((char *)hold->sleep.subject);
	free(hold->name);
	free(hold->virtual_thread);
}

static void drop_holds(struct lock *lock, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free_hold(&lock->holds.items[i]);
	vec_drop_first(&lock->holds, count);
}

/* `hold` lends its texts. Only what is later than all before it is news. */
static void append(struct lock *lock, struct hold hold)
{
	struct hold *last = lock->holds.count ? vec_last(&lock->holds) : NULL;

	hold.begin = last ? MAX(hold.begin, last->end) : hold.begin;
	if (hold.end <= hold.begin)
		return;
	if (last && last->end == hold.begin && last->tid == hold.tid && last->state == hold.state &&
	    last->estimated == hold.estimated) {
		last->end = hold.end;
		return;
	}
	if (lock->holds.count >= MAX_HOLDS)
		drop_holds(lock, MAX_HOLDS / 2);
	hold.sleep.subject = xstrdup(hold.sleep.subject);
	hold.name = xstrdup(hold.name);
	hold.virtual_thread = xstrdup(hold.virtual_thread);
	*vec_push(&lock->holds) = hold;
}

/* Before its history begins, a thread is taken to have done what it mostly did in it. */
static void guess_state(struct hold *hold, const struct event_held *held, int64_t time)
{
	int64_t ns[HOLDER_STATE_COUNT] = {[HOLDER_RUNNING] = time - held->known_from_ns};

	for (size_t i = 0; i < held->span_count; i++) {
		const struct holder_span *span = &held->spans[i];
		int64_t length = overlap(span->begin_ns, span->end_ns, held->known_from_ns, time);

		ns[span->state] = add_saturating(ns[span->state], length);
		ns[HOLDER_RUNNING] = MAX(ns[HOLDER_RUNNING] - length, 0);
	}
	for (size_t i = 0; i < held->span_count; i++) {
		if (ns[held->spans[i].state] > ns[hold->state]) {
			hold->state = held->spans[i].state;
			hold->sleep = held->spans[i].sleep;
		}
	}
	hold->estimated = true;
}

/* Whom a thread was queued behind is known only once it has had its turn. */
static void correct_queueing(struct lock *lock, const struct event_held *held)
{
	struct hold *last = lock->holds.count ? vec_last(&lock->holds) : NULL;

	for (size_t i = 0; last && last->tid == held->tid && i < held->span_count; i++) {
		const struct holder_span *span = &held->spans[i];

		if (is_queued(last->state) && is_queued(span->state) &&
		    span->begin_ns < last->end && span->end_ns >= last->end)
			last->state = span->state;
	}
}

void holds_add(struct stall_watch *watch, int64_t time, const struct event_held *held)
{
	struct lock *lock = lock_at(watch, held->lock, time);
	const struct hold running = {
		.begin = held->begin_ns,
		.tid = held->tid,
		.name = (char *)tracks_name(watch->evidence->tracks, held->tid),
		.virtual_thread = (char *)held->virtual_thread,
	};
	struct hold hold = running;

	correct_queueing(lock, held);
	hold.end = MIN(held->known_from_ns, time);
	if (hold.end > hold.begin)
		guess_state(&hold, held, time);
	append(lock, hold);
	for (size_t i = 0; i < held->span_count; i++) {
		const struct holder_span *span = &held->spans[i];

		hold = running;
		hold.end = MIN(span->begin_ns, time);
		append(lock, hold);
		hold.end = MIN(span->end_ns, time);
		hold.state = span->state;
		hold.sleep = span->sleep;
		append(lock, hold);
	}
	hold = running;
	hold.end = time;
	append(lock, hold);
}

int64_t time_held(const struct stall_watch *watch, uint64_t address, int64_t begin, int64_t end)
{
	const struct lock *lock = table_get(&watch->locks, address);
	int64_t ns = 0;

	if (lock)
		vec_each(hold, &lock->holds)
			ns += overlap(hold->begin, hold->end, begin, end);
	return ns;
}

bool is_last_holder(const struct stall_watch *watch, int32_t tid)
{
	table_each(slot, &watch->locks) {
		const struct lock *lock = slot->value;

		if (lock->holds.count && vec_last(&lock->holds)->tid == tid)
			return true;
	}
	return false;
}

void holds_forget_before(struct stall_watch *watch, int64_t time)
{
	struct table kept = {0};

	table_each(slot, &watch->locks) {
		struct lock *lock = slot->value;
		size_t old;

		vec_partition(old, &lock->holds, hold, hold->end <= time);
		drop_holds(lock, old);
		if (lock->last_used >= time) {
			table_put(&kept, slot->key, lock);
			continue;
		}
		drop_holds(lock, lock->holds.count);
		vec_free(&lock->holds);
		free(lock->subject);
		free(lock);
	}
	table_free(&watch->locks, NULL);
	watch->locks = kept;
}
