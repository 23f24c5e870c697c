#include "analysis/engine/track.h"

/* The scheduler's clock is not the trace's, and is not read at quite the same instant. */
#define CLOCKS_AGREE_NS NS_PER_MS

static void drop_evidence(struct track *track)
{
	track->reclaims.count = 0;
	track->samples.count = 0;
	arena_free(&track->sample_arena);
}

void span_set_state(struct span *span, enum span_state state)
{
	*span = (struct span){.begin = span->begin, .end = span->end, .state = state};
	if (state == SPAN_RUNNING) {
		span->run.cpu = -1;
		span->run.counted_from = ONGOING;
	} else if (state == SPAN_RUNNABLE) {
		span->wait.queued_on = span->wait.place.cpu = -1;
	}
}

void span_mark_unknown(struct span *span)
{
	span_set_state(span, SPAN_ASLEEP);
	span->sleep.reason.kind = SLEEP_OTHER;
}

bool spans_alike(const struct span *a, const struct span *b)
{
	if (a->state != b->state)
		return false;
	if (a->state == SPAN_RUNNING)
		return !a->run.idle_from == !b->run.idle_from;
	if (a->state == SPAN_RUNNABLE)
		return a->wait.yielded == b->wait.yielded && a->wait.timed_out == b->wait.timed_out;
	return a->sleep.reason.kind == b->sleep.reason.kind &&
	       a->sleep.reason.subject == b->sleep.reason.subject;
}

struct span *track_change_state(struct track *track, int64_t time, enum span_state state)
{
	struct span *last = vec_last(&track->spans);

	/* CPUs take their times and their places in the ring a moment apart. */
	time = MAX(time, last->begin);
	last->end = time;

	struct span *next = vec_push(&track->spans);

	*next = (struct span){.begin = time, .end = ONGOING};
	span_set_state(next, state);
	return next;
}

/*
 * The kernel can skip a program, and tells nobody which event that was. So each run is checked
 * against the scheduler's own account of when it began, and what does not agree is not believed.
 */
void track_reconcile(struct track *track, int64_t time, int64_t ran_ns)
{
	struct span *last = vec_last(&track->spans), *first = last;
	int64_t began = ran_ns == NS_UNKNOWN ? last->begin : time - ran_ns;
	int64_t tolerance = CLOCKS_AGREE_NS + ran_ns / 1000;

	while (first > track->spans.items && first[-1].state == SPAN_RUNNING &&
	       last->state == SPAN_RUNNING)
		first--;
	if (last->state == SPAN_RUNNING && began < first->begin + tolerance &&
	    (began > first->begin - (first->run.cpu < 0 ? 0 : tolerance) ||
	     first == track->spans.items || ran_ns == NS_UNKNOWN))
		return;
	if (last->state == SPAN_RUNNING && began > first->begin) {
		last = first;
		span_mark_unknown(last);
	}
	while (last > track->spans.items && last->begin >= began)
		last--;
	track->spans.count = last - track->spans.items + 1;
	track_change_state(track, began, SPAN_RUNNING);
}

void track_free(void *pointer)
{
	struct track *track = pointer;

	drop_evidence(track);
	vec_free(&track->spans);
	vec_free(&track->reclaims);
	vec_free(&track->rivals);
	vec_free(&track->throttles);
	vec_free(&track->samples);
	free(track->name);
	free(track);
}

bool track_trim(struct track *track, int64_t time)
{
	size_t old = 0;

	while (old + 1 < track->spans.count && track->spans.items[old].end <= time)
		old++;
	vec_drop_first(&track->spans, old);
	track->condensed_count -= MIN(track->condensed_count, old);
	/* While spans are left, condense() drops what they do not need of these. */
	if (track->spans.count <= 1) {
		vec_free(&track->rivals);
		vec_free(&track->throttles);
	}
	if ((!track->samples.count || vec_last(&track->samples)->time <= time) &&
	    (!track->reclaims.count || vec_last(&track->reclaims)->end <= time))
		drop_evidence(track);
	return track->spans.count > 1 || track->samples.count || track->reclaims.count;
}

const struct span *track_span_at(const struct track *track, int64_t time)
{
	size_t after;

	if (!track)
		return NULL;
	vec_partition(after, &track->spans, span, span->begin <= time);
	return after ? &track->spans.items[after - 1] : NULL;
}

int64_t track_next_run(const struct track *track, int64_t time)
{
	const struct span *span = track_span_at(track, time);

	for (; span; span = span->end == ONGOING ? NULL : span + 1)
		if (span->state == SPAN_RUNNING)
			return MAX(time, span->begin);
	return ONGOING;
}
