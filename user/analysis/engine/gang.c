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

/* HotSpot numbers the workers of one gang, as in "GC Thread#3", unless the kernel cut that off. */
static bool same_but_for_numbers(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, "0123456789");
		b += strspn(b, "0123456789");
		if (*a != *b || !*a || *a == '#')
			return *a == *b;
	}
}

/*
 * Not by who woke them: a worker may be awake still from the last task, and others are woken too.
 */
static void list_workers(struct gang *gang, const struct tracks *tracks, const char *name)
{
	if (gang->name && same_but_for_numbers(gang->name, name))
		return;
	gang->name = name;
	gang->workers.count = 0;
	vec_each(listed, &tracks->with_history)
		if ((*listed)->window == tracks->window && (*listed)->name &&
		    same_but_for_numbers((*listed)->name, name))
			*vec_push(&gang->workers) = *listed;
}

/* The last instant up to `time` at which it had work, or `begin` if none is later. */
static int64_t busy_until(const struct track *track, int64_t begin, int64_t time)
{
	while (time > begin) {
		const struct span *span = track_span_at(track, time - 1);

		if (!span)
			break;
		if (span_is_sleep(span, SLEEP_FUTEX))
			time = span->begin;
		else if (span_idle_from(span) < time)
			time = span_idle_from(span);
		else
			return time;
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

struct track *gang_last_busy(struct gang *gang, const struct tracks *tracks,
			     const struct track *idle, int64_t begin, int64_t *time)
{
	struct track *busiest = NULL;
	int64_t latest = begin, longest = 0;

	if (!idle->name)
		return NULL;
	list_workers(gang, tracks, idle->name);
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
