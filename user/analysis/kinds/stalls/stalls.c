#include "analysis/engine/offenders.h"
#include "analysis/kinds/stalls/groups.h"
#include "analysis/kinds/stalls/holds.h"

#define TIDY_EVERY_NS NS_PER_S
/* A wait is heard of no later than this after it has ended. */
#define LATEST_NEWS_NS (2 * NS_PER_S)
/* However long a wait is open, it is judged by what its holders did in this much of it. */
#define LONGEST_PAST_NS (60 * NS_PER_S)
/* Time for the first look at a wait from before the trace, and at its holder. */
#define FIRST_LOOK_NS (150 * NS_PER_MS)

struct stall_watch *stall_watch_new(const struct evidence *evidence, struct sink *out,
				    int64_t start_ns, int64_t threshold_ns)
{
	struct stall_watch *watch = xcalloc(1, sizeof(*watch));

	*watch = (struct stall_watch){.evidence = evidence,
				      .out = out,
				      .start_ns = start_ns,
				      .threshold_ns = MAX(threshold_ns, 2)};
	return watch;
}

/* The host keeps who had the CPU only until the next tick. */
static void find_rivals(const struct stall_watch *watch, struct wait *wait,
			const struct event_waited *waited)
{
	struct verdict verdict = {.step = {.cause = CAUSE_RUNQUEUE, .tid = wait->tid}};

	offenders_of_wait(watch->evidence, waited->cpu,
			  MAX(queued_since(waited, wait->end), wait->begin), wait->end, &verdict,
			  &wait->arena);
	verdict_copy(&wait->arena, &verdict);
	wait->queue = arena_copy(&wait->arena, &verdict, 1, sizeof(verdict));
}

/* Returns whether it is the host's doing, rather than load. */
static bool judge_queue(const struct stall_watch *watch, struct wait *wait,
			const struct event_waited *waited)
{
	int64_t ns = MAX(wait->end - wait->begin, 1);
	int64_t throttled_ns =
		waited->quota_cgroup || !waited->end_ns
			? periods_overlap(&watch->background.throttles, wait->begin, wait->end)
			: 0;
	int64_t foreign_ns = MAX(ns - waited->own_ns, throttled_ns);

	wait->kind = STALL_HOST;
	wait->heap_wait = HEAP_WAIT_NONE;
	wait->sleep.kind = SLEEP_NONE;
	wait->judged_until = wait->end;
	if (throttled_ns >= foreign_ns / 2 && throttled_ns >= MIN(watch->threshold_ns, ns / 2)) {
		wait->cause = CAUSE_THROTTLED;
		wait->share = (double)throttled_ns / (double)ns;
		return true;
	}
	wait->cause = CAUSE_RUNQUEUE;
	wait->share = (double)foreign_ns / (double)ns;
	if (foreign_ns <= ns / 2)
		return false;
	find_rivals(watch, wait, waited);
	return verdict_behind(wait->queue) != BEHIND_OWN_THREADS;
}

/* NULL for one that is only load. */
static struct wait *new_wait(struct stall_watch *watch, const struct event_waited *waited,
			     int64_t begin, int64_t now)
{
	struct wait *wait = xcalloc(1, sizeof(*wait));

	*wait = (struct wait){
		.tid = waited->tid,
		.kind = waited->kind,
		.heap_wait = waited->kind == STALL_ALLOCATION ? waited->heap_wait : HEAP_WAIT_NONE,
		.before_trace = waited->before_trace,
		.begin = begin,
		.end = MAX(waited->end_ns ?: now, begin),
		.lock = waited->lock,
		.name = xstrdup(tracks_name(watch->evidence->tracks, waited->tid)),
		.virtual_thread = xstrdup(waited->virtual_thread),
		.subject = xstrdup(waited->subject),
		.cause = cause_of_sleep(waited->sleep.kind),
		.sleep = waited->sleep,
		.share = 1,
		.next_report = begin + (waited->before_trace ? FIRST_LOOK_NS : STUCK_NS),
	};
	wait->sleep.subject = xstrdup(waited->sleep.subject);

	/* One that was woken early, and then waited for a CPU, was not held up by its lock. */
	bool was_queued = (wait->kind != STALL_ALLOCATION || has_holder(wait)) &&
			  waited->queued_ns > own_time(watch, wait, begin, wait->end) / 2 &&
			  !stops_process(wait);

	if ((was_queued || (wait->kind == STALL_HOST && !wait->sleep.kind)) &&
	    !judge_queue(watch, wait, waited)) {
		wait_free(wait);
		return NULL;
	}
	return wait;
}

/* The threshold is for what pauses leave of a wait, but a short one does not take it below that. */
static bool is_long(const struct stall_watch *watch, const struct wait *wait)
{
	int64_t ns = own_time(watch, wait, wait->begin, wait->end);

	return ns >= watch->threshold_ns || ns >= (wait->end - wait->begin) / 4 * 3;
}

static void name_lock(struct stall_watch *watch, const struct event_waited *waited, int64_t now)
{
	struct lock *lock = lock_at(watch, waited->lock, now);

	if (waited->subject && !same_text(lock->subject, waited->subject)) {
		free(lock->subject);
		lock->subject = xstrdup(waited->subject);
	}
	if (waited->end_ns)
		lock->last_served = now;
}

static void wait_ended(struct stall_watch *watch, struct waiter *waiter,
		       const struct event_waited *waited, int64_t begin, int64_t now)
{
	struct wait *open = waiter->open, *wait = new_wait(watch, waited, begin, now);
	bool goes_on = waiter->last.began_as == waited->begin_ns;

	/* Whatever it is now found to be, it ends as what it was reported as. */
	if (open && open->was_reported) {
		wait_free(wait);
		wait = open;
		wait->end = MAX(waited->end_ns, wait->begin);
	} else {
		wait_free(open);
	}
	watch->open_count -= open != NULL;
	waiter->open = NULL;
	if (wait && stops_process(wait))
		periods_add(&watch->background.stops, wait->begin, wait->end);
	if (wait && goes_on && waiter->last.pending && !wait->was_reported) {
		groups_extend(watch, waiter->last.pending, waiter->last.end = wait->end, now);
		return wait_free(wait);
	}
	waiter->last = (__typeof__(waiter->last)){.began_as = waited->begin_ns,
						  .begin = begin,
						  .end = MAX(waited->end_ns, begin),
						  .lock = waited->lock,
						  .kind = waited->kind,
						  .heap_wait = waited->heap_wait};
	if (!wait || !(wait->was_reported || goes_on || is_long(watch, wait)))
		return wait_free(wait);
	groups_add(watch, waiter->last.pending = wait, now);
}

static void waited(struct stall_watch *watch, const struct event_waited *waited, int64_t now)
{
	struct waiter *waiter = table_get(&watch->waiters, waited->tid);

	if (!waiter)
		table_put(&watch->waiters, waited->tid, waiter = xcalloc(1, sizeof(*waiter)));

	/* No time of one thread is counted twice. */
	int64_t begin =
		waiter->last.end ? MAX(waited->begin_ns, waiter->last.end) : waited->begin_ns;

	if (waited->kind != STALL_HOST)
		name_lock(watch, waited, now);
	if (waited->end_ns) {
		if (waited->end_ns > begin ||
		    (waiter->open && waited->end_ns >= waiter->open->begin))
			wait_ended(watch, waiter, waited, begin, now);
		return;
	}
	if (waiter->open && waiter->open->begin == begin)
		return;
	if (waiter->open)
		wait_ended(watch, waiter,
			   &(struct event_waited){
				   .tid = waited->tid, .end_ns = begin, .own_ns = INT32_MAX},
			   begin, now);
	waiter->open = new_wait(watch, waited, begin, now);
	watch->open_count += waiter->open != NULL;
}

static bool is_involved(void *context, int32_t tid)
{
	const struct stall_watch *watch = context;
	const struct waiter *waiter = table_get(&watch->waiters, tid);

	return (waiter && waiter->open) || is_last_holder(watch, tid);
}

static void tidy(struct stall_watch *watch, int64_t now)
{
	int64_t horizon = MAX(groups_horizon(watch, now), now - LONGEST_PAST_NS) - LATEST_NEWS_NS;
	struct table kept = {0};

	table_each(slot, &watch->waiters) {
		struct waiter *waiter = slot->value;

		if (waiter->open && waiter->open->kind != STALL_HOST)
			lock_at(watch, waiter->open->lock, now);
		if (waiter->open || waiter->last.pending || waiter->last.end >= horizon)
			table_put(&kept, slot->key, waiter);
		else
			free(waiter);
	}
	table_free(&watch->waiters, NULL);
	watch->waiters = kept;
	holds_forget_before(watch, horizon);
	forget_sightings(&watch->background, horizon, is_involved, watch);
	watch->tidied = now;
}

void stall_watch_event(struct stall_watch *watch, const struct event *event)
{
	int64_t now = event->time_ns;

	background_event(&watch->background, event);
	switch (event->type) {
	case EVENT_WAITED:
		return waited(watch, &event->waited, now);
	case EVENT_HELD:
		return holds_add(watch, now, &event->held);
	case EVENT_LOSS:
		return groups_close(watch, now, CLOSE_FOR_LOSS);
	case EVENT_JVM_GONE:
		return groups_close(watch, now, event->gone.exited ? CLOSE_AT_EXIT : CLOSE_AT_END);
	case EVENT_TICK:
		groups_close(watch, now, CLOSE_WHAT_IS_DUE);
		if (now - watch->tidied >= TIDY_EVERY_NS)
			tidy(watch, now);
		return;
	default:
		return;
	}
}

void stall_watch_resumed(struct stall_watch *watch, int64_t time)
{
	background_resumed(&watch->background, time);
}

void stall_watch_pause(struct stall_watch *watch, int64_t begin, int64_t end)
{
	periods_add(&watch->background.pauses, begin, end);
}

static void free_waiter(void *pointer)
{
	wait_free(((struct waiter *)pointer)->open);
	free(pointer);
}

void stall_watch_free(struct stall_watch *watch)
{
	if (!watch)
		return;
	groups_free(watch);
	table_free(&watch->waiters, free_waiter);
	holds_forget_before(watch, INT64_MAX);
	table_free(&watch->locks, NULL);
	background_free(&watch->background);
	arena_free(&watch->arena);
	free(watch);
}
