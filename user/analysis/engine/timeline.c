#include "analysis/engine/timeline.h"

#include "analysis/engine/detail.h"
#include "analysis/engine/offenders.h"

static struct interval to_interval(struct explainer *explainer, const struct evidence *evidence,
				   const struct piece *piece)
{
	const struct span *span = piece->span;
	struct interval interval = {
		.begin_ns = piece->begin - explainer->start_ns,
		.end_ns = piece->end - explainer->start_ns,
		.tid = piece->tid,
		.cpu = -1,
		.cause = piece->cause,
		.label = detail_subject(piece),
	};

	if (span && span->state == SPAN_RUNNING)
		interval.cpu = span->run.cpu;
	if (span && span->state == SPAN_RUNNABLE)
		interval.cpu = span->wait.queued_on;
	if (piece->cause == CAUSE_RUNQUEUE)
		interval.label = offender_of(evidence, piece);
	return interval;
}

static struct interval *to_intervals(struct explainer *explainer, const struct evidence *evidence,
				     const piece_list *pieces)
{
	struct interval *intervals =
		arena_alloc(&explainer->arena, pieces->count * sizeof(*intervals));

	for (size_t i = 0; i < pieces->count; i++)
		intervals[i] = to_interval(explainer, evidence, &pieces->items[i]);
	return intervals;
}

static struct lane draw_lane(struct explainer *explainer, const struct evidence *evidence,
			     int32_t tid)
{
	piece_list *pieces = &explainer->scratch;

	pieces->count = 0;
	blame_alone(evidence, tid, explainer->path.starts[0], explainer->path.starts[PHASE_COUNT],
		    pieces);

	struct interval *intervals = to_intervals(explainer, evidence, pieces);

	for (size_t i = 0; i < pieces->count; i++) {
		struct sleep_reason sleep = detail_sleep(&pieces->items[i]);

		intervals[i].idle =
			sleep.kind == SLEEP_TIMER || (sleep.kind == SLEEP_FUTEX && !sleep.subject);
	}
	return (struct lane){tid, tracks_name(evidence->tracks, tid), intervals, pieces->count};
}

struct lane_order {
	VEC(int32_t) tids;
	struct table seen;
};

static void add_lane(struct lane_order *order, int32_t tid)
{
	if (tid && !table_put(&order->seen, tid, order))
		*vec_push(&order->tids) = tid;
}

const struct timeline *timeline_draw(struct explainer *explainer, const struct evidence *evidence,
				     const struct open_episode *episode)
{
	struct timeline *timeline = arena_alloc(&explainer->arena, sizeof(*timeline));
	struct lane_order order = {0};

	for (int phase = 0; phase <= PHASE_COUNT; phase++)
		timeline->starts_ns[phase] = explainer->path.starts[phase] - explainer->start_ns;
	timeline->critical = to_intervals(explainer, evidence, &explainer->path.pieces);
	timeline->critical_count = explainer->path.pieces.count;

	add_lane(&order, episode->tid);
	vec_each(piece, &explainer->path.pieces)
		add_lane(&order, piece->tid);
	vec_each(party, &episode->parties)
		add_lane(&order, party->tid);

	struct lane *lanes = arena_alloc(&explainer->arena, order.tids.count * sizeof(*lanes));

	timeline->lanes = lanes;
	timeline->lane_count = order.tids.count;
	vec_each(tid, &order.tids)
		*lanes++ = draw_lane(explainer, evidence, *tid);
	vec_free(&order.tids);
	table_free(&order.seen, NULL);
	return timeline;
}
