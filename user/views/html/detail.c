#include "views/html/detail.h"

#include "views/json/json_writer.h"
#include "views/words/advice.h"
#include "views/words/episode.h"
#include "views/words/evidence.h"
#include "views/words/holdups.h"
#include "views/words/names.h"
#include "views/words/verdict.h"

#define MAX_STEPS 64
#define MAX_FRAMES 64
/* Past these, runs of short intervals merge. */
#define LEADING_LANES 8
#define LEADING_LANE_INTERVALS 600
#define OTHER_LANE_INTERVALS 24
#define STATE_IDLE CAUSE_COUNT

struct drawing {
	struct text *out;
	int64_t origin_ns;
	struct names labels;
	bool merged;
};

struct ranked_lane {
	const struct lane *lane;
	const struct episode_thread *thread;
	int64_t critical_ns, busy_ns;
};

void verdict_write(struct text *out, const char *key, const struct episode *episode,
		   const struct verdict *verdict)
{
	struct text words = {0};

	json_open(out, key, '{');
	words_verdict(&words, episode, verdict);
	json_name_words(out, "text", &words);
	json_int(out, "kind", verdict_kind(episode, verdict));
	json_int(out, "phase", verdict->step.phase);
	json_int(out, "tid", verdict->step.tid);
	json_ns(out, "ns", verdict->step.ns);
	words_subject(&words, episode, verdict);
	json_name_words(out, "subject", &words);
	words_detail(&words, episode, verdict);
	json_name_words(out, "detail", &words);
	words_advice(&words, episode, verdict);
	json_name_words(out, "advice", &words);
	json_int(out, "depth", (int64_t)verdict->depth);
	json_open(out, "stack", '[');
	for (size_t i = 0; i < MIN(verdict->depth, MAX_FRAMES); i++) {
		text_clear(&words);
		words_frame(&words, &verdict->stack[i]);
		json_name(out, NULL, text_str(&words));
	}
	text_add(out, "]}");
	text_free(&words);
}

static void write_path(struct text *out, const struct path *path)
{
	for (size_t i = 0; i < path->count; i++) {
		const struct step *step = &path->steps[i];

		if (i >= MAX_STEPS && step->ns < ABNORMAL_DELAY_NS)
			continue;
		json_open(out, NULL, '{');
		json_int(out, "phase", step->phase);
		json_int(out, "cause", step->cause);
		json_int(out, "tid", step->tid);
		json_name(out, "thread", step->thread);
		json_int(out, "ns", step->ns);
		if (step->estimated)
			json_bool(out, "estimated", true);
		json_close(out, '}');
	}
}

static int64_t length_of(const struct interval *interval)
{
	return interval->end_ns - interval->begin_ns;
}

/* Neighbours that together are shorter than `least_ns` are written as the longest among them. */
static void write_intervals(struct drawing *drawing, const char *key, const struct interval *at,
			    size_t count, size_t limit)
{
	const struct interval *end = count ? at + count : at;
	int64_t least_ns =
		count > limit ? (end[-1].end_ns - at->begin_ns) / (int64_t)(limit / 2) : 0;

	json_open(drawing->out, key, '[');
	while (at < end) {
		const struct interval *first = at, *longest = at;

		for (at++; at < end && least_ns && at->end_ns - first->begin_ns < least_ns; at++)
			longest = length_of(at) > length_of(longest) ? at : longest;
		drawing->merged |= at > first + 1;
		json_int(drawing->out, NULL, first->begin_ns - drawing->origin_ns);
		json_int(drawing->out, NULL, at[-1].end_ns - first->begin_ns);
		json_int(drawing->out, NULL, longest->idle ? STATE_IDLE : longest->cause);
		json_int(drawing->out, NULL, longest->tid);
		json_int(drawing->out, NULL, longest->cpu);
		json_int(drawing->out, NULL, names_number(&drawing->labels, longest->label));
	}
	json_close(drawing->out, ']');
}

static int compare_lanes(const void *left, const void *right)
{
	const struct ranked_lane *a = left, *b = right;

	if (a->critical_ns != b->critical_ns)
		return COMPARE(b->critical_ns, a->critical_ns);
	return a->busy_ns != b->busy_ns ? COMPARE(b->busy_ns, a->busy_ns)
					: COMPARE(a->lane, b->lane);
}

/* The VM thread stays first; then by time on the critical path, then by time awake. */
static struct ranked_lane *rank_lanes(const struct episode *episode)
{
	const struct timeline *timeline = episode->timeline;
	struct ranked_lane *ranked = xcalloc(timeline->lane_count + 1, sizeof(*ranked)), *found;
	struct table by_tid = {0};

	for (size_t i = 0; i < timeline->lane_count; i++) {
		const struct lane *lane = ranked[i].lane = &timeline->lanes[i];

		for (size_t j = 0; j < lane->count; j++)
			if (!lane->intervals[j].idle)
				ranked[i].busy_ns = add_saturating(
					ranked[i].busy_ns, MAX(length_of(&lane->intervals[j]), 0));
		if (lane->tid)
			table_put(&by_tid, lane->tid, &ranked[i]);
	}
	for (size_t i = 0; i < timeline->critical_count; i++) {
		found = table_get(&by_tid, timeline->critical[i].tid);
		if (found)
			found->critical_ns = add_saturating(
				found->critical_ns, MAX(length_of(&timeline->critical[i]), 0));
	}
	for (size_t i = 0; i < episode->thread_count; i++) {
		found = table_get(&by_tid, episode->threads[i].tid);
		if (found)
			found->thread = &episode->threads[i];
	}
	if (timeline->lane_count > 2)
		qsort(ranked + 1, timeline->lane_count - 1, sizeof(*ranked), compare_lanes);
	table_free(&by_tid, NULL);
	return ranked;
}

static void write_lane(struct drawing *drawing, const struct ranked_lane *ranked, size_t limit)
{
	const struct episode_thread *thread = ranked->thread;
	struct text *out = drawing->out;

	json_open(out, NULL, '{');
	json_int(out, "tid", ranked->lane->tid);
	json_name(out, "name", ranked->lane->name);
	if (thread) {
		json_bool(out, "waitedFor", thread->waited_for);
		if (thread->still_awaited)
			json_bool(out, "stillAwaited", true);
		json_ns(out, "arrive", thread->ns[METRIC_ARRIVE]);
		json_ns(out, "resume", thread->ns[METRIC_RESUME]);
	}
	write_intervals(drawing, "intervals", ranked->lane->intervals, ranked->lane->count, limit);
	json_close(out, '}');
}

static void write_timeline(struct text *out, const struct episode *episode)
{
	const struct timeline *timeline = episode->timeline;
	struct drawing drawing = {.out = out, .origin_ns = timeline->starts_ns[PHASE_REACH]};
	struct ranked_lane *ranked = rank_lanes(episode);

	json_open(out, "timeline", '{');
	json_open(out, "starts", '[');
	for (int phase = 0; phase <= PHASE_COUNT; phase++)
		json_int(out, NULL, timeline->starts_ns[phase] - drawing.origin_ns);
	json_close(out, ']');
	json_int(out, "uncounted", timeline->uncounted_ns);
	write_intervals(&drawing, "critical", timeline->critical, timeline->critical_count,
			LEADING_LANE_INTERVALS);
	json_int(out, "laneCount", (int64_t)timeline->lane_count);
	json_open(out, "lanes", '[');
	for (size_t i = 0; i < MIN(timeline->lane_count, DETAIL_MAX_LANES); i++)
		write_lane(&drawing, &ranked[i],
			   i < LEADING_LANES ? LEADING_LANE_INTERVALS : OTHER_LANE_INTERVALS);
	json_close(out, ']');
	names_write(&drawing.labels, out, "labels");
	json_bool(out, "merged", drawing.merged);
	json_close(out, '}');
	names_free(&drawing.labels);
	free(ranked);
}

static void write_collection(struct text *out, const struct collection *gc)
{
	json_open(out, "gcPhases", '[');
	for (size_t i = 0; i < gc->phase_count; i++) {
		json_open(out, NULL, '{');
		json_string(out, "name", gc_phase_names[gc->phases[i].phase]);
		json_int(out, "ns", gc->phases[i].ns);
		json_close(out, '}');
	}
	json_close(out, ']');
}

/* The verdict that has the cure comes first. */
static void write_verdicts(struct text *out, const struct episode *episode)
{
	const struct verdict *root =
		episode->verdict_count ? root_verdict(episode, episode->verdicts) : NULL;

	json_open(out, "verdicts", '[');
	if (root)
		verdict_write(out, NULL, episode, root);
	for (size_t i = 0; i < episode->verdict_count; i++)
		if (&episode->verdicts[i] != root)
			verdict_write(out, NULL, episode, &episode->verdicts[i]);
	json_close(out, ']');
}

void detail_write_words(struct text *out, const struct episode *episode, const struct point *point)
{
	struct text words = {0};

	json_open(out, NULL, '{');
	json_open(out, "point", '[');
	point_write(out, point, &(struct point){0});
	json_close(out, ']');
	json_open(out, "phases", '{');
	json_ns(out, "request", episode->request_ns);
	json_ns(out, "reach", episode->reach_ns);
	json_ns(out, "cleanup", episode->cleanup_ns);
	json_ns(out, "at", episode->at_ns);
	json_ns(out, "leave", episode->leave_ns);
	json_close(out, '}');
	json_ns(out, "held", episode->held_ns);
	if (episode->gc)
		words_collection(&words, episode->gc);
	if (episode->holdup)
		words_holdup(&words, episode);
	json_name_words(out, "about", &words);
	words_requester(&words, &episode->requester);
	json_name_words(out, "requester", &words);
	text_free(&words);
	if (episode->gc)
		write_collection(out, episode->gc);
	write_verdicts(out, episode);
}

void detail_write_drawing(struct text *out, const struct episode *episode)
{
	/* A log's steps have no thread and no cause: they only repeat its phases. */
	if (!episode->jvm->from_log) {
		json_open(out, "path", '[');
		write_path(out, &episode->request_path);
		write_path(out, &episode->path);
		write_path(out, &episode->resume_path);
		json_close(out, ']');
	}
	if (episode->timeline)
		write_timeline(out, episode);
}
