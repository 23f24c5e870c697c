#include "analysis/engine/explain.h"

#include "analysis/engine/timeline.h"
#include "analysis/engine/verdict.h"

/* Each field means what it does in this JVM's own log line. */
static void set_phases(struct episode *safepoint, const struct event_end *stamps)
{
	const struct jvm_info *jvm = safepoint->jvm;
	int64_t cleaned = stamps->cleanup_ns ?: stamps->sync_ns;
	int64_t reached = jvm->cleanup_in_reach ? cleaned : stamps->sync_ns;
	int64_t left = jvm->logs_leave && stamps->leave_ns ? stamps->leave_ns : stamps->end_ns;
	int64_t working = jvm->logs_cleanup ? cleaned : reached;

	if (!stamps->begin_ns)
		return;
	if (stamps->end_ns >= stamps->begin_ns)
		safepoint->total_ns = stamps->end_ns - stamps->begin_ns;
	if (reached < stamps->begin_ns || working < reached)
		return;
	safepoint->reach_ns = reached - stamps->begin_ns;
	if (left < working || stamps->end_ns < left)
		return;
	if (jvm->logs_cleanup)
		safepoint->cleanup_ns = working - reached;
	safepoint->at_ns = left - working;
	if (jvm->logs_leave)
		safepoint->leave_ns = stamps->end_ns - left;
}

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
			     const struct open_episode *episode, struct episode *safepoint)
{
	struct episode_thread *threads =
		arena_alloc(&explainer->arena, episode->parties.count * sizeof(*threads));

	safepoint->threads = threads;
	safepoint->thread_count = episode->parties.count;
	vec_each(party, &episode->parties)
		describe_thread(explainer, evidence, party, threads++);
}

struct episode *explain(struct explainer *explainer, const struct evidence *evidence,
			struct open_episode *episode, int64_t now)
{
	struct critical_path *path = &explainer->path;
	struct episode *safepoint;

	arena_reset(&explainer->arena);
	safepoint = arena_alloc(&explainer->arena, sizeof(*safepoint));
	episode_init(safepoint, evidence->jvm);
	safepoint->handshake = episode->handshake;
	safepoint->operation = episode->operation;
	safepoint->has_begin = episode->stamps.begin_ns || !episode->before_trace;
	safepoint->begin_ns = episode_begin(episode) - explainer->start_ns;
	safepoint->complete = episode->ended && !episode->before_trace && !episode->has_gap;
	set_phases(safepoint, &episode->stamps);
	if (episode->stamps.synced_before_trace)
		safepoint->reach_ns = safepoint->at_ns = NS_UNKNOWN;
	safepoint->abnormal = safepoint->total_ns >= ABNORMAL_TOTAL_NS;
	if (episode->has_gap)
		return safepoint;

	critical_path_find(path, evidence, episode, now);
	if (episode->requested)
		safepoint->request_ns = path->starts[PHASE_REACH] - path->starts[PHASE_REQUEST];
	safepoint->requester_tid = episode->requester;
	safepoint->requester = tracks_name(evidence->tracks, episode->requester);
	safepoint->request_path = make_path(explainer, evidence, PHASE_REQUEST, PHASE_REQUEST);
	safepoint->path = make_path(explainer, evidence, PHASE_REACH, PHASE_LEAVE);
	safepoint->resume_path = make_path(explainer, evidence, PHASE_RESUME, PHASE_RESUME);
	describe_threads(explainer, evidence, episode, safepoint);
	verdicts_find(safepoint, &explainer->arena, evidence, episode, path);
	if (explainer->with_timeline)
		safepoint->timeline = timeline_draw(explainer, evidence, episode);
	return safepoint;
}

void explainer_free(struct explainer *explainer)
{
	vec_free(&explainer->path.pieces);
	vec_free(&explainer->scratch);
	arena_free(&explainer->arena);
}
