/*
 * Turns scheduler events into each thread's spans.
 *
 * Nothing is known of a thread until its first event in a window. That event tells what it has been
 * doing since the window opened: one that is switched in was runnable, one that is woken was
 * asleep, and one that is switched out was running. From there each event ends a span and starts
 * the next. An event can be missing, or come a moment after a later one from another CPU, so every
 * handler accepts every state, and marks as unknown what it cannot make sense of.
 */
#include "analysis/engine/tracks.h"

#include <string.h>

/* Bounds for a pause that lasts minutes. Past them, detail is left out. */
#define MAX_RECLAIMS 2048
#define MAX_SAMPLES 512
#define MAX_HANDOFFS 65536
#define MAX_NAMES 16384

/* With few threads, room for a few spans each is not worth giving back. */
#define FEW_THREADS 64
#define FEW_SPANS 16

/* A check tells of a change only since the one before, which can be a few spans back. */
#define SPANS_PER_CHECK 4

/* A thread that runs no longer than this between two sleeps was only checking a condition. */
#define BRIEF_RUN_NS (200 * NS_PER_US)

struct track *tracks_get(struct tracks *tracks, int32_t tid)
{
	struct track *track = table_get(&tracks->by_tid, tid);

	if (!track) {
		track = xcalloc(1, sizeof(*track));
		track->tid = tid;
		table_put(&tracks->by_tid, tid, track);
	}
	return track;
}

struct track *tracks_find(const struct tracks *tracks, int32_t tid)
{
	struct track *track = table_get(&tracks->by_tid, tid);

	return track && track->window == tracks->window && track->spans.count ? track : NULL;
}

const char *tracks_name(const struct tracks *tracks, int32_t tid)
{
	const struct track *track = table_get(&tracks->by_tid, tid);

	return track ? track->name : NULL;
}

const char *tracks_intern(struct tracks *tracks, const char *name)
{
	if (!name)
		return NULL;

	uint64_t key = table_key(name, 0);
	char *known = table_get(&tracks->names, key);

	if (!known && tracks->names.count < MAX_NAMES)
		table_put(&tracks->names, key, known = xstrdup(name));
	return same_text(known, name) ? known : NULL;
}

static void list(struct tracks *tracks, struct track *track)
{
	if (!track->listed)
		*vec_push(&tracks->with_history) = track;
	track->listed = true;
}

/* The thread's track. If this is its first event, it has been in `state` all through the window. */
static struct track *observe(struct tracks *tracks, int32_t tid, enum span_state state)
{
	struct track *track = tracks_get(tracks, tid);

	list(tracks, track);
	if (track->window == tracks->window && track->spans.count)
		return track;
	track->window = tracks->window;
	track->run_is_untimed = false;
	track->spans.count = 0;

	struct span *span = vec_push(&track->spans);

	*span = (struct span){.begin = tracks->watched_since, .end = ONGOING};
	span_set_state(span, state);
	span->inferred = true;
	return track;
}

void tracks_saw_running(struct tracks *tracks, int32_t tid, int64_t time)
{
	struct track *track = observe(tracks, tid, SPAN_RUNNING);
	const struct span *last = vec_last(&track->spans);

	if (last->state != SPAN_RUNNING && last->begin <= time)
		track_change_state(track, time, SPAN_RUNNING);
}

static void start_run(struct track *track, int64_t time, const struct event_switch_in *place)
{
	struct span *span = track_change_state(track, time, SPAN_RUNNING);

	span->run.cpu = place->cpu;
	span->run.counters = place->counters;
	span->run.counted_from = span->begin;
}

static void finish_run(struct span *span, int32_t cpu, const struct run_counters *now)
{
	const struct run_counters *then =
		span->run.counted_from == ONGOING ? now : &span->run.counters;

	span->run.cpu = cpu;
	span->run.counters = (struct run_counters){
		.faults = now->faults - then->faults,
		.major_faults = now->major_faults - then->major_faults,
		.user_us = now->user_us - then->user_us,
		.system_us = now->system_us - then->system_us,
		/* Two clocks read one after the other: their difference can step back a little. */
		.stolen_us = MAX((int32_t)(now->stolen_us - then->stolen_us), 0),
	};
}

static void set_reason(struct tracks *tracks, struct span *span, const struct sleep_reason *reason)
{
	span->sleep.reason = *reason;
	span->sleep.reason.subject = tracks_intern(tracks, reason->subject);
}

static void switched_out(struct tracks *tracks, int64_t time, const struct event_switch_out *out)
{
	struct track *track = observe(tracks, out->tid, SPAN_RUNNING);

	track_reconcile(track, time, track->run_is_untimed ? NS_UNKNOWN : out->ran_ns);
	track->run_is_untimed = false;
	finish_run(vec_last(&track->spans), out->cpu, &out->counters);
	vec_last(&track->spans)->pinned |= out->stage != track->stage;
	track->stage = out->stage;
	if (out->sleep.kind != SLEEP_NONE)
		return set_reason(tracks, track_change_state(track, time, SPAN_ASLEEP),
				  &out->sleep);

	struct span *wait = track_change_state(track, time, SPAN_RUNNABLE);

	wait->wait.queued_on = out->cpu;
	wait->wait.yielded = out->yielded;
}

/* A thread that was moved while it waited did most of that behind others than its new CPU's. */
static void place_wait(struct track *track, int64_t time, const struct event_switch_in *in)
{
	struct span *wait = vec_last(&track->spans);
	/* A move resets `queued_ns` before the look that it causes, but that look dates it too. */
	bool has_left = wait->wait.queued_on != in->cpu && track->looked_at > wait->begin;
	bool is_dated = in->queued_ns || has_left;
	int64_t moved = in->queued_ns ? time - in->queued_ns : track->looked_at;

	wait->wait.place = *in;
	if (!is_dated || moved < wait->begin + BRIEF_RUN_NS) {
		if (wait->wait.queued_on < 0 || is_dated)
			wait->wait.queued_on = in->cpu;
		return;
	}
	if (wait->wait.queued_on < 0 && !wait->inferred && in->migrations - track->migrations == 1)
		wait->wait.queued_on = track->woken_from;
	if (wait->wait.queued_on < 0 && in->allowed_count == 2 &&
	    __builtin_popcountll(in->allowed) == 2)
		wait->wait.queued_on =
			in->cpu / 64 * 64 +
			__builtin_ctzll(in->allowed & ~(UINT64_C(1) << (in->cpu & 63)));
	wait = track_change_state(track, moved, SPAN_RUNNABLE);
	wait->wait = wait[-1].wait;
	wait->wait.place = *in;
	wait->wait.queued_on = in->cpu;
}

static void switched_in(struct tracks *tracks, int64_t time, const struct event_switch_in *in)
{
	struct track *track = observe(tracks, in->tid, SPAN_RUNNABLE);
	struct span *last = vec_last(&track->spans);

	/* A look found it on its CPU in the instant before this event. */
	if (last->state == SPAN_RUNNING && track->spans.count > 1 && last[-1].inferred &&
	    last[-1].state == SPAN_RUNNING) {
		track->spans.count--;
		last--;
	}
	/* With no wake-up in between, it was woken before it had left. */
	if (last->state != SPAN_RUNNABLE)
		span_set_state(last, SPAN_RUNNABLE);
	place_wait(track, time, in);
	start_run(track, time, in);
	/* As after a preemption on the way to sleep: the next `ran_ns` will include this wait. */
	track->run_is_untimed = !in->queued_ns;
}

/* Waits that timed out and were simply repeated, as a GC worker's are, were for the same waker. */
static void credit_earlier_sleeps(struct track *track, int32_t waker)
{
	const struct span *woken = vec_last(&track->spans);

	for (size_t i = track->spans.count - 1; i-- > 0;) {
		struct span *span = &track->spans.items[i];

		if (span->state == SPAN_RUNNING && span->end - span->begin > BRIEF_RUN_NS)
			return;
		if (span->state != SPAN_ASLEEP)
			continue;
		if (!spans_alike(span, woken) || span->sleep.waker)
			return;
		span->sleep.waker = waker;
	}
}

static void woken(struct tracks *tracks, int64_t time, const struct event_wake *wake)
{
	if (wake->waker_tid)
		tracks_saw_running(tracks, wake->waker_tid, time);

	/* A task can be woken on its way to sleep, and then never leaves its CPU. */
	struct track *track = observe(tracks, wake->tid,
				      wake->sleep.kind == SLEEP_NONE ? SPAN_RUNNING : SPAN_ASLEEP);
	struct span *last = vec_last(&track->spans);

	track->woken_from = wake->last_cpu;
	track->migrations = wake->migrations;
	/* Its switch-out was left out, or is yet to come and will put this right. */
	if (last->state == SPAN_RUNNING && wake->sleep.kind != SLEEP_NONE) {
		span_mark_unknown(last);
		track_change_state(track, time, SPAN_RUNNABLE);
		return;
	}
	if (last->state != SPAN_ASLEEP)
		return;
	/* The freezer takes a sleeping task as it lies. */
	if (last->inferred || sleep_is_stop(wake->sleep.kind))
		set_reason(tracks, last, &wake->sleep);
	if (wake->waker_tid) {
		const char *lock = last->sleep.reason.subject;

		last->sleep.waker = wake->waker_tid;
		credit_earlier_sleeps(track, wake->waker_tid);
		if (lock && tracks->handoffs.count < MAX_HANDOFFS)
			*vec_push(&tracks->handoffs) =
				(struct handoff){time, wake->waker_tid, lock};
	}

	bool timed_out = span_is_nap(last) && !wake->waker_tid;

	track_change_state(track, time, SPAN_RUNNABLE)->wait.timed_out = timed_out;
}

/* Another CPU's clock may be a tick behind, so `queued_ns` counts only where it plainly moved. */
static void look_at_wait(struct track *track, int64_t time, const struct event_switch_in *place)
{
	struct span *wait = vec_last(&track->spans);

	if (wait->wait.queued_on >= 0 && wait->wait.queued_on != place->cpu)
		return place_wait(track, time, place);
	wait->wait.place = *place;
	wait->wait.queued_on = place->cpu;
}

/* A look races with the thread's own events, so it adds to them and never overrules them. */
static void looked_at(struct tracks *tracks, int64_t time, const struct event_status *status)
{
	enum span_state state = status->sleep.kind == SLEEP_NONE ? SPAN_RUNNABLE : SPAN_ASLEEP;

	if (status->on_cpu)
		state = SPAN_RUNNING;

	struct track *track = observe(tracks, status->place.tid, state);
	struct span *last = vec_last(&track->spans);

	if (last->state != state || time < last->begin)
		return;
	if (state == SPAN_RUNNING) {
		finish_run(last, status->place.cpu, &status->place.counters);
		last->run.idle_from = status->idle_since_ns;
		start_run(track, time, &status->place);
	} else if (state == SPAN_RUNNABLE) {
		look_at_wait(track, time, &status->place);
		track->looked_at = time;
	} else if (last->inferred || sleep_is_stop(status->sleep.kind)) {
		set_reason(tracks, last, &status->sleep);
	}
}

static void reclaimed(struct tracks *tracks, int64_t time, const struct event_reclaim *event)
{
	struct track *track = observe(tracks, event->tid, SPAN_RUNNING);
	struct reclaim reclaim = {MIN(event->begin_ns, time), time, event->compaction,
				  tracks_intern(tracks, event->cgroup)};

	/* Out of room, those of one span are joined end to end, which keeps their sum. */
	if (track->reclaims.count >= MAX_RECLAIMS &&
	    vec_last(&track->reclaims)->end > vec_last(&track->spans)->begin)
		vec_last(&track->reclaims)->end =
			MIN(time, vec_last(&track->reclaims)->end + (time - reclaim.begin));
	else if (!track->reclaims.count || vec_last(&track->reclaims)->end <= reclaim.begin)
		*vec_push(&track->reclaims) = reclaim;
}

static void sampled(struct tracks *tracks, int64_t time, const struct event_sample *event)
{
	/* A thread that samples itself on its way out of the VM may have had no event before. */
	struct track *track = observe(tracks, event->tid, SPAN_RUNNING);

	if (track->samples.count >= MAX_SAMPLES)
		return;
	*vec_push(&track->samples) = (struct sample){
		time, event->in_fault,
		frames_copy(&track->sample_arena, event->frames, event->depth), event->depth,
		arena_strdup(&track->sample_arena, event->virtual_thread)};
}

static void named(struct tracks *tracks, const struct event_thread *thread)
{
	struct track *track = tracks_get(tracks, thread->tid);

	free(track->name);
	track->name = xstrdup(thread->name);
	track->ns_tid = thread->ns_tid;
	track->gone = false;
}

/* Its history may still be needed: it goes with the next clean-up. */
static void mark_gone(struct tracks *tracks, int32_t tid)
{
	struct track *track = tracks_get(tracks, tid);

	track->gone = true;
	list(tracks, track);
}

static void pin_newest(struct track *track, size_t count)
{
	for (size_t i = 1; track && i <= MIN(count, track->spans.count); i++)
		track->spans.items[track->spans.count - i].pinned = true;
}

static void checked(struct tracks *tracks, const struct event_check *check)
{
	for (size_t i = 0; i < check->count; i++)
		pin_newest(tracks_find(tracks, abs(MAX(check->tids[i], -INT32_MAX))),
			   SPANS_PER_CHECK);
}

void tracks_event(struct tracks *tracks, const struct event *event)
{
	switch (event->type) {
	case EVENT_THREAD:
		return named(tracks, &event->thread);
	case EVENT_THREAD_GONE:
		return mark_gone(tracks, event->thread_gone.tid);
	case EVENT_SWITCH_OUT:
		return switched_out(tracks, event->time_ns, &event->switch_out);
	case EVENT_SWITCH_IN:
		return switched_in(tracks, event->time_ns, &event->switch_in);
	case EVENT_WAKE:
		return woken(tracks, event->time_ns, &event->wake);
	case EVENT_STATUS:
		return looked_at(tracks, event->time_ns, &event->status);
	case EVENT_BLOCK:
		tracks_saw_running(tracks, event->block.tid, event->time_ns);
		return pin_newest(tracks_find(tracks, event->block.tid), 1);
	case EVENT_CHECK:
		return checked(tracks, &event->check);
	case EVENT_RECLAIM:
		return reclaimed(tracks, event->time_ns, &event->reclaim);
	case EVENT_SAMPLE:
		return sampled(tracks, event->time_ns, &event->sample);
	default:
		return;
	}
}

void tracks_forget_before(struct tracks *tracks, int64_t time)
{
	size_t kept = 0, old = 0, most_room = tracks->by_tid.count > FEW_THREADS ? 1 : FEW_SPANS;

	vec_each(listed, &tracks->with_history) {
		struct track *track = *listed;

		track->listed = track_trim(track, time);
		if (track->listed) {
			tracks->with_history.items[kept++] = track;
		} else if (track->gone) {
			track_free(table_remove(&tracks->by_tid, track->tid));
		} else if (track->spans.capacity > most_room && track->spans.count) {
			/* Only its present state is left, and most will not be seen again soon. */
			vec_shrink(&track->spans);
		}
	}
	tracks->with_history.count = kept;
	while (old < tracks->handoffs.count && tracks->handoffs.items[old].time <= time)
		old++;
	vec_drop_first(&tracks->handoffs, old);
}

void tracks_restart(struct tracks *tracks, int64_t time)
{
	tracks_forget_before(tracks, ONGOING);
	if (tracks->names.count > MAX_NAMES / 16)
		table_free(&tracks->names, free);
	tracks->window++;
	tracks->watched_since = time;
}

void tracks_free(struct tracks *tracks)
{
	table_free(&tracks->by_tid, track_free);
	table_free(&tracks->names, free);
	vec_free(&tracks->with_history);
	vec_free(&tracks->handoffs);
}
