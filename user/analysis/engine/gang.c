/*
 * A collection waits for whichever worker has work, and that is often not the last to finish. A
 * worker with none spins, yields its CPU, and in the end naps, until all agree that they are done.
 * Its waits for a CPU delay nobody while another is still busy.
 *
 * So a yield and a nap are signs of idleness. A spin between two of them looks like work, but it is
 * short: of several workers that seem busy, the one that has run longest since such a sign is
 * taken.
 */
#include "analysis/engine/gang.h"

/* Enough to tell work from a spin. */
#define SURELY_BUSY_NS (10 * NS_PER_MS)
#define MOST_SPANS_WEIGHED 64

int64_t span_idle_from(const struct span *span)
{
	if (span->state == SPAN_RUNNING)
		return span->run.idle_from ? MAX(span->run.idle_from, span->begin) : ONGOING;
	if (span->state == SPAN_RUNNABLE)
		return span->wait.yielded || span->wait.timed_out ? span->begin : ONGOING;
	return span_is_nap(span) ? span->begin : ONGOING;
}

struct waking {
	struct track *woken;
	int32_t waker;
};

typedef VEC(struct waking) waking_list;

static void list_wakings(const struct gang *gang, struct track *track, waking_list *wakings)
{
	int32_t previous = 0;

	vec_each(span, &track->spans) {
		if (span->state != SPAN_ASLEEP || span->end < gang->begin ||
		    span->end > gang->end || !span->sleep.waker || span->sleep.waker == previous)
			continue;
		previous = span->sleep.waker;
		*vec_push(wakings) = (struct waking){track, previous};
	}
}

/* The leader wakes the workers, or on JDK 8 wakes one, which wakes the next. */
static void list_workers(struct gang *gang)
{
	struct table members = {0};
	waking_list wakings = {0};
	size_t known;

	gang->is_listed = true;
	vec_each(listed, &gang->tracks->with_history)
		if ((*listed)->window == gang->tracks->window)
			list_wakings(gang, *listed, &wakings);
	table_put(&members, gang->leader, gang);
	do {
		known = gang->workers.count;
		vec_each(waking, &wakings)
			if (table_get(&members, waking->waker) &&
			    !table_put(&members, waking->woken->tid, gang))
				*vec_push(&gang->workers) = waking->woken;
	} while (gang->workers.count > known);
	table_free(&members, NULL);
	vec_free(&wakings);
}

bool gang_has(struct gang *gang, const struct track *track)
{
	if (!gang->is_listed)
		list_workers(gang);
	vec_each(worker, &gang->workers)
		if (*worker == track)
			return true;
	return false;
}

/* The last instant up to `time` at which it had work, or `begin` if none is later. */
static int64_t busy_until(const struct track *track, int64_t begin, int64_t time)
{
	while (time > begin) {
		const struct span *span = track_span_at(track, time - 1);

		if (!span)
			break;
		if (span_idle_from(span) >= time)
			return time;
		time = span_idle_from(span);
	}
	return begin;
}

static int64_t run_since_idle(const struct track *track, int64_t time)
{
	const struct span *span = track_span_at(track, time - 1);
	int64_t ran = 0;

	for (int i = 0; i < MOST_SPANS_WEIGHED && ran < SURELY_BUSY_NS; i++, span--) {
		if (span_idle_from(span) < time)
			break;
		if (span->state == SPAN_RUNNING)
			ran += MIN(span->end, time) - span->begin;
		if (span == track->spans.items)
			break;
	}
	return ran;
}

struct track *gang_last_busy(struct gang *gang, int64_t begin, int64_t *time)
{
	struct track *busiest = NULL;
	int64_t latest = begin, longest = 0;

	if (!gang->is_listed)
		list_workers(gang);
	vec_each(worker, &gang->workers) {
		int64_t until = (*worker)->on_path ? begin : busy_until(*worker, begin, *time);

		if (until == begin || until < latest)
			continue;

		int64_t ran = run_since_idle(*worker, until);

		if (until > latest || ran > longest) {
			busiest = *worker;
			latest = until;
			longest = ran;
		}
	}
	if (busiest)
		*time = latest;
	return busiest;
}

void gang_free(struct gang *gang)
{
	vec_free(&gang->workers);
}
