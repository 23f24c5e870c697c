#include "analysis/engine/explain.h"

#include "analysis/engine/cost.h"
#include "analysis/engine/timeline.h"
#include "analysis/engine/verdicts.h"
#include "analysis/kinds/kinds.h"

/* One step for each phase, thread and cause, in the order in which they first appear. */
static struct path make_path(struct explainer *explainer, const struct evidence *evidence,
			     enum phase first, enum phase last)
{
	const piece_list *pieces = &explainer->path.pieces;
	VEC(struct step) steps = {0};
	struct table positions = {0};
	bool is_long = pieces->count > 32;

	vec_each(piece, pieces) {
		if (piece->phase < first || piece->phase > last)
			continue;

		uint64_t key = (uint64_t)piece->tid << 16 | piece->phase << 8 | piece->cause;
		size_t at = (uintptr_t)table_get(&positions, key);

		for (size_t i = 0; !is_long && i < steps.count; i++)
			if (steps.items[i].tid == piece->tid &&
			    steps.items[i].phase == piece->phase &&
			    steps.items[i].cause == piece->cause)
				at = i + 1;
		if (!at) {
			*vec_push(&steps) = (struct step){piece->phase,
							  piece->cause,
							  piece->tid,
							  false,
							  tracks_name(evidence->tracks, piece->tid),
							  0};
			at = steps.count;
			if (is_long)
				table_put(&positions, key, (void *)(uintptr_t)at);
		}
		steps.items[at - 1].ns += piece_ns(piece);
		steps.items[at - 1].estimated |= piece->estimated;
	}

	struct path path = {
		arena_copy(&explainer->arena, steps.items, steps.count, sizeof(struct step)),
		steps.count};

	vec_free(&steps);
	table_free(&positions, NULL);
	return path;
}

static void add_own_time(struct explainer *explainer, const struct evidence *evidence, int32_t tid,
			 int64_t begin, int64_t end, int64_t by_cause[CAUSE_COUNT])
{
	explainer->scratch.count = 0;
	blame_alone(evidence, tid, begin, end, &explainer->scratch);
	vec_each(piece, &explainer->scratch)
		if (!piece->unobserved)
			by_cause[piece->cause] += piece_ns(piece);
}

static void describe_thread(struct explainer *explainer, const struct evidence *evidence,
			    const struct party *party, struct episode_thread *thread)
{
	const struct track *track = table_get(&evidence->tracks->by_tid, party->tid);
	const int64_t *starts = explainer->path.starts;
	int64_t arrived = party->arrived == ONGOING ? starts[PHASE_RESUME] : party->arrived;
	int64_t by_cause[CAUSE_COUNT] = {0};

	episode_thread_init(thread, party->tid, track ? track->name : NULL);
	if (track && track->ns_tid != party->tid)
		thread->ns_tid = track->ns_tid;
	thread->waited_for = party->awaited;
	add_own_time(explainer, evidence, party->tid, starts[PHASE_REACH], arrived, by_cause);
	if (party->arrived == ONGOING) {
		thread->still_awaited = true;
		thread->cause = CAUSE_UNEXPLAINED;
		for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
			if (by_cause[cause] > by_cause[thread->cause])
				thread->cause = cause;
		return;
	}
	thread->ns[METRIC_ARRIVE] = arrived - starts[PHASE_REACH];
	thread->arrive_runqueue_ns = by_cause[CAUSE_RUNQUEUE] + by_cause[CAUSE_THROTTLED];
	if (party->resumed != ONGOING) {
		int64_t released = MIN(MAX(starts[PHASE_LEAVE], arrived), party->resumed);

		thread->ns[METRIC_RESUME] = party->resumed - released;
		thread->ns[METRIC_STOPPED] = MAX(party->resumed - arrived, 0);
		add_own_time(explainer, evidence, party->tid, released, party->resumed, by_cause);
	}
	thread->ns[METRIC_RUNQUEUE] = by_cause[CAUSE_RUNQUEUE] + by_cause[CAUSE_THROTTLED];
}

static void describe_threads(struct explainer *explainer, const struct evidence *evidence,
			     const struct open_episode *episode, struct episode *result)
{
	struct episode_thread *threads =
		arena_alloc(&explainer->arena, episode->parties.count * sizeof(*threads));

	result->threads = threads;
	result->thread_count = episode->parties.count;
	vec_each(party, &episode->parties)
		describe_thread(explainer, evidence, party, threads++);
}

static struct episode *describe(struct explainer *explainer, const struct evidence *evidence,
				const struct open_episode *episode)
{
	struct episode *result = arena_alloc(&explainer->arena, sizeof(*result));

	episode_init(result, evidence->jvm, episode->kind);
	result->operation = episode->operation;
	result->has_begin = episode->stamps.begin_ns || !episode->before_trace;
	result->begin_ns = episode_begin(episode) - explainer->start_ns;
	result->complete = episode->ended && !episode->before_trace && !episode->has_gap;
	result->gc = episode->gc;
	kind_rules[episode->kind]->set_times(result, episode);
	result->abnormal = result->total_ns >= ABNORMAL_TOTAL_NS;
	return result;
}

struct episode *explain(struct explainer *explainer, const struct evidence *evidence,
			struct open_episode *episode, int64_t now)
{
	struct critical_path *path = &explainer->path;

	arena_reset(&explainer->arena);

	struct episode *result = describe(explainer, evidence, episode);

	if (episode->has_gap) {
		if (episode->all_resumed)
			result->held_ns = MAX(episode->all_resumed - episode_begin(episode), 0);
		cost_estimate(result);
		return result;
	}
	critical_path_find(path, evidence, &kind_rules[episode->kind]->path, episode, now);
	if (episode->requested)
		result->request_ns = path->starts[PHASE_REACH] - path->starts[PHASE_REQUEST];
	result->requester = episode->requester;
	result->requester.thread = tracks_name(evidence->tracks, episode->requester.tid);
	result->request_path = make_path(explainer, evidence, PHASE_REQUEST, PHASE_REQUEST);
	result->path = make_path(explainer, evidence, PHASE_REACH, PHASE_LEAVE);
	result->resume_path = make_path(explainer, evidence, PHASE_RESUME, PHASE_RESUME);
	describe_threads(explainer, evidence, episode, result);

	struct inquiry inquiry = {.evidence = evidence,
				  .episode = episode,
				  .path = path,
				  .result = result,
				  .arena = &explainer->arena,
				  .cpus = explainer->cpus};

	verdicts_find(&inquiry);
	cost_find(&inquiry);
	if (explainer->with_timeline)
		result->timeline = timeline_draw(&explainer->arena, evidence, episode, path,
						 explainer->start_ns);
	return result;
}

void explainer_free(struct explainer *explainer)
{
	vec_free(&explainer->path.pieces);
	vec_free(&explainer->scratch);
	arena_free(&explainer->arena);
}
