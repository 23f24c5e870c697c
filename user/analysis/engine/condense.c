/*
 * A thread can change state a million times in one pause. So its old spans are taken in short
 * batches, and each batch is rewritten as one span for each cause:
 *
 *     run wait run wait run throttled run wait   ->   run------- wait------ throttled
 *
 * No time passes from one cause to another, but it moves a little. The host's records of who had a
 * CPU, and of quotas, would then no longer line up with it. So each wait is first settled: it takes
 * a copy of its share of those records, which moves with it. Waits are also settled before the host
 * merges its own records.
 */
#include "analysis/engine/condense.h"

#include "analysis/engine/blame.h"

#define MANY_SPANS 2048
/* Later events may yet correct the newest spans. */
#define SPARED_SPANS 16
/* A wait behind more than this keeps only a sum for each thread. */
#define MANY_RIVALS 64
/*
 * Threads that wait side by side each copy the same records. Past this many copies in all, about
 * 1 MB, further threads go by the host's merged records, which are fair for waits in such a crowd.
 */
#define MANY_COPIES 24576

struct rewrite {
	struct tracks *tracks;
	struct evidence evidence;
	const struct track *old;
	struct track new; /* only its spans, reclaims, rivals and throttles */
	int64_t time;	  /* up to which it has been written */
	piece_list pieces;
};

static void copy_rivals(struct rewrite *rewrite, const struct piece *wait)
{
	int64_t shift = rewrite->time - wait->begin;
	const struct cpu_use *uses;
	size_t count = piece_uses(&rewrite->evidence, wait, &uses);

	for (size_t i = 0; i < count; i++) {
		struct cpu_use *copy = vec_push(&rewrite->new.rivals);

		*copy = uses[i];
		copy->begin = MAX(copy->begin, wait->begin) + shift;
		copy->end = MIN(copy->end, wait->end) + shift;
	}
}

/* With `extends`, the last throttle or reclaim is like the piece's, and only grows. */
static void copy_throttle(struct rewrite *rewrite, const struct piece *piece, bool extends)
{
	throttle_list *throttles = &rewrite->new.throttles;

	if (!extends) {
		*vec_push(throttles) = *piece->throttle;
		vec_last(throttles)->begin_ns = rewrite->time;
		vec_last(throttles)->path = tracks_intern(rewrite->tracks, piece->throttle->path);
	}
	vec_last(throttles)->end_ns = rewrite->time + piece_ns(piece);
}

static void copy_reclaim(struct rewrite *rewrite, const struct piece *piece, bool extends)
{
	if (!extends) {
		*vec_push(&rewrite->new.reclaims) = *piece->reclaim;
		vec_last(&rewrite->new.reclaims)->begin = rewrite->time;
	}
	vec_last(&rewrite->new.reclaims)->end = rewrite->time + piece_ns(piece);
}

static void copy_evidence(struct rewrite *rewrite, const struct piece *piece, bool extends)
{
	if (piece->throttle)
		copy_throttle(rewrite, piece, extends);
	else if (piece->reclaim)
		copy_reclaim(rewrite, piece, extends);
	else if (piece->span->state == SPAN_RUNNABLE)
		copy_rivals(rewrite, piece);
	rewrite->time += piece_ns(piece);
}

static void push_span(struct rewrite *rewrite, struct span span)
{
	if (span.state == SPAN_RUNNABLE)
		span.wait.settled = true;
	*vec_push(&rewrite->new.spans) = span;
}

static void keep_span(struct rewrite *rewrite, const struct span *span)
{
	push_span(rewrite, *span);
	vec_each(piece, &rewrite->pieces) {
		size_t first_rival = rewrite->new.rivals.count;

		copy_evidence(rewrite, piece, false);
		if (rewrite->new.rivals.count - first_rival > MANY_RIVALS)
			uses_merge(&rewrite->new.rivals, first_rival);
	}
}

/* A piece's part of a counter's growth over its run. The parts of one run add up to the whole. */
static uint32_t part_of(uint32_t growth, const struct piece *piece)
{
	int64_t from = piece->span->run.counted_from;
	double counted = (double)(piece->span->end - from);

	if (piece->end <= from)
		return 0;
	return (uint32_t)(growth * ((double)(piece->end - from) / counted)) -
	       (uint32_t)(growth * ((double)MAX(piece->begin - from, 0) / counted));
}

static void add_counters(struct run_counters *sum, const struct piece *piece)
{
	const struct run_counters *grown = &piece->span->run.counters;

	sum->faults += part_of(grown->faults, piece);
	sum->major_faults += part_of(grown->major_faults, piece);
	sum->user_us += part_of(grown->user_us, piece);
	sum->system_us += part_of(grown->system_us, piece);
	sum->stolen_us += part_of(grown->stolen_us, piece);
}

static bool pieces_alike(const struct piece *a, const struct piece *b)
{
	if (!spans_alike(a->span, b->span) || !a->throttle != !b->throttle ||
	    !a->reclaim != !b->reclaim)
		return false;
	if (a->throttle)
		return same_text(a->throttle->path, b->throttle->path);
	return !a->reclaim || (a->reclaim->compaction == b->reclaim->compaction &&
			       a->reclaim->cgroup == b->reclaim->cgroup);
}

/* Makes one span of this piece and all later ones like it, and strikes those out. */
static void merge_pieces(struct rewrite *rewrite, struct piece *first)
{
	const struct piece model = *first;
	struct piece longest = model;
	struct run_counters counters = {0};
	int64_t begin = rewrite->time;
	size_t first_rival = rewrite->new.rivals.count;

	for (struct piece *piece = first; piece <= vec_last(&rewrite->pieces); piece++) {
		if (!piece->span || !pieces_alike(&model, piece))
			continue;
		copy_evidence(rewrite, piece, piece != first);
		if (piece->span->state == SPAN_RUNNING)
			add_counters(&counters, piece);
		if (piece_ns(piece) > piece_ns(&longest))
			longest = *piece;
		piece->span = NULL;
	}
	uses_merge(&rewrite->new.rivals, first_rival);

	/* What cannot be added up, such as the CPU or the waker, is the longest one's. */
	struct span span = *longest.span;

	span.begin = begin;
	span.end = rewrite->time;
	span.coarse = true;
	if (span.state == SPAN_RUNNING) {
		span.run.counters = counters;
		span.run.counted_from = begin;
		span.run.idle_from = span.run.idle_from ? begin : 0;
	}
	push_span(rewrite, span);
}

static void rewrite_batch(struct rewrite *rewrite, const struct span *first,
			  const struct span *last)
{
	rewrite->pieces.count = 0;
	blame_alone(&rewrite->evidence, rewrite->old->tid, first->begin, last->end,
		    &rewrite->pieces);
	if (first == last)
		return keep_span(rewrite, first);
	vec_each(piece, &rewrite->pieces)
		if (piece->span)
			merge_pieces(rewrite, piece);
}

static bool has_many_spans(const struct track *track)
{
	return track->spans.count >= MAX(MANY_SPANS, 2 * track->condensed_count);
}

static const struct span *last_of_batch(const struct track *track, const struct span *first)
{
	const struct span *ongoing = vec_last(&track->spans), *last = first;

	if (!has_many_spans(track) || first->pinned)
		return first;
	while (ongoing - last > SPARED_SPANS && !last[1].pinned &&
	       may_be_merged(first->begin, last[1].end, ongoing->begin))
		last++;
	return last;
}

#define REPLACE(track, new, member) (vec_free(&(track)->member), (track)->member = (new)->member)

static void rewrite_track(struct rewrite *rewrite, struct track *track)
{
	const struct span *ongoing = vec_last(&track->spans);
	struct track *new = &rewrite->new;

	*new = (struct track){0};
	rewrite->old = track;
	rewrite->time = track->spans.items[0].begin;
	for (const struct span *first = track->spans.items, *last; first < ongoing;
	     first = last + 1) {
		last = last_of_batch(track, first);
		rewrite_batch(rewrite, first, last);
	}
	*vec_push(&new->spans) = *ongoing;
	vec_each(reclaim, &track->reclaims) {
		if (reclaim->end <= rewrite->time)
			continue;
		*vec_push(&new->reclaims) = *reclaim;
		vec_last(&new->reclaims)->begin = MAX(reclaim->begin, rewrite->time);
	}
	if (has_many_spans(track))
		track->condensed_count = new->spans.count;
	REPLACE(track, new, spans);
	REPLACE(track, new, reclaims);
	REPLACE(track, new, rivals);
	REPLACE(track, new, throttles);
}

static size_t copies_in(const struct track *track)
{
	return track->rivals.count + track->throttles.count;
}

void condense(struct tracks *tracks, const struct host *host)
{
	struct rewrite rewrite = {.tracks = tracks, .evidence = {.tracks = tracks, .host = host}};
	bool settles_all = tracks->with_history.count && host_is_crowded(host);
	size_t copies = 0;

	vec_each(listed, &tracks->with_history) {
		struct track *track = *listed;

		if (((settles_all && copies < MANY_COPIES) || has_many_spans(track)) &&
		    track->spans.count > 1 && track->window == tracks->window)
			rewrite_track(&rewrite, track);
		copies += copies_in(track);
	}
	vec_free(&rewrite.pieces);
}
