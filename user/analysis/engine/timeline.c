#include "analysis/engine/timeline.h"

#include "analysis/engine/inquiry.h"
#include "analysis/engine/offenders.h"

struct drawing {
	struct arena *arena;
	const struct evidence *evidence;
	const struct critical_path *path;
	int64_t start_ns;
	piece_list scratch;
};

static struct interval to_interval(struct drawing *drawing, const struct piece *piece)
{
	const struct span *span = piece->span;
	struct interval interval = {
		.begin_ns = piece->begin - drawing->start_ns,
		.end_ns = piece->end - drawing->start_ns,
		.tid = piece->tid,
		.cpu = -1,
		.cause = piece->cause,
		.label = piece_subject(piece),
	};

	if (span && span->state == SPAN_RUNNING)
		interval.cpu = span->run.cpu;
	if (span && span->state == SPAN_RUNNABLE)
		interval.cpu = span->wait.queued_on;
	if (piece->cause == CAUSE_RUNQUEUE)
		interval.label = offender_of(drawing->evidence, piece);
	return interval;
}

static struct interval *to_intervals(struct drawing *drawing, const piece_list *pieces)
{
	struct interval *intervals =
		arena_alloc(drawing->arena, pieces->count * sizeof(*intervals));

	for (size_t i = 0; i < pieces->count; i++)
		intervals[i] = to_interval(drawing, &pieces->items[i]);
	return intervals;
}

static struct lane draw_lane(struct drawing *drawing, int32_t tid)
{
	piece_list *pieces = &drawing->scratch;

	pieces->count = 0;
	blame_alone(drawing->evidence, tid, drawing->path->starts[0],
		    drawing->path->starts[PHASE_COUNT], pieces);

	struct interval *intervals = to_intervals(drawing, pieces);

	for (size_t i = 0; i < pieces->count; i++) {
		struct sleep_reason sleep = piece_sleep(&pieces->items[i]);

		intervals[i].idle =
			sleep.kind == SLEEP_TIMER || (sleep.kind == SLEEP_FUTEX && !sleep.subject);
	}
	return (struct lane){tid, tracks_name(drawing->evidence->tracks, tid), intervals,
			     pieces->count};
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

static const struct timeline *draw(struct drawing *drawing, const struct open_episode *episode)
{
	struct timeline *timeline = arena_alloc(drawing->arena, sizeof(*timeline));
	struct lane_order order = {0};

	for (int phase = 0; phase <= PHASE_COUNT; phase++)
		timeline->starts_ns[phase] = drawing->path->starts[phase] - drawing->start_ns;
	timeline->uncounted_ns =
		drawing->path->starts[PHASE_COUNT] -
		MIN(drawing->path->all_resumed, drawing->path->starts[PHASE_RESUME]);
	timeline->critical = to_intervals(drawing, &drawing->path->pieces);
	timeline->critical_count = drawing->path->pieces.count;

	add_lane(&order, episode->tid);
	vec_each(piece, &drawing->path->pieces)
		add_lane(&order, piece->tid);
	vec_each(party, &episode->parties)
		add_lane(&order, party->tid);

	struct lane *lanes = arena_alloc(drawing->arena, order.tids.count * sizeof(*lanes));

	timeline->lanes = lanes;
	timeline->lane_count = order.tids.count;
	vec_each(tid, &order.tids)
		*lanes++ = draw_lane(drawing, *tid);
	vec_free(&order.tids);
	table_free(&order.seen, NULL);
	return timeline;
}

const struct timeline *timeline_draw(struct arena *arena, const struct evidence *evidence,
				     const struct open_episode *episode,
				     const struct critical_path *path, int64_t start_ns)
{
	struct drawing drawing = {
		.arena = arena, .evidence = evidence, .path = path, .start_ns = start_ns};
	const struct timeline *timeline = draw(&drawing, episode);

	vec_free(&drawing.scratch);
	return timeline;
}
