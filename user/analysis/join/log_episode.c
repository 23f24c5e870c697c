#include "analysis/join/log_episode.h"

#include "analysis/engine/cost.h"

void log_episode_annotate(struct episode_thread *thread, const struct logged_thread *logged)
{
	static const char *const poll_kinds[] = {[POLL_LOOP] = "loop", [POLL_RETURN] = "return"};

	thread->logged_arrive_ns = logged->arrive_ns;
	thread->poll_pc = logged->poll_pc;
	thread->poll_kind = poll_kinds[logged->poll_kind];
}

static void add_threads(struct episode *episode, const struct event_logged *logged,
			struct arena *arena)
{
	struct episode_thread *threads =
		arena_alloc(arena, logged->thread_count * sizeof(*threads));

	for (size_t i = 0; i < logged->thread_count; i++) {
		const struct logged_thread *from = &logged->threads[i];

		episode_thread_init(&threads[i], from->tid, NULL);
		log_episode_annotate(&threads[i], from);
		threads[i].waited_for = from->waited_for;
		threads[i].ns[METRIC_ARRIVE] = from->arrive_ns;
		threads[i].ns[METRIC_RESUME] = from->resume_ns;
		threads[i].ns[METRIC_STOPPED] = from->stopped_ns;
	}
	episode->threads = threads;
	episode->thread_count = logged->thread_count;
}

/* Returns how many steps there are. A total alone stands under the phase that is most of it. */
static size_t make_steps(const struct event_logged *logged, struct step *steps)
{
	const int64_t phase_ns[] = {logged->reach_ns, logged->cleanup_ns, logged->at_ns,
				    logged->leave_ns};
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(phase_ns); i++) {
		if (phase_ns[i] != NS_UNKNOWN)
			steps[count++] = (struct step){.phase = PHASE_REACH + i,
						       .cause = CAUSE_UNEXPLAINED,
						       .ns = phase_ns[i]};
	}
	if (logged->reach_ns != NS_UNKNOWN) {
		steps[0].tid = logged->last_tid;
		steps[0].thread = logged->last_thread;
	}
	if (!count && logged->total_ns != NS_UNKNOWN)
		steps[count++] = (struct step){
			.phase = kinds[logged->kind].stops_the_world ? PHASE_AT : PHASE_REACH,
			.cause = CAUSE_UNEXPLAINED,
			.ns = logged->total_ns};
	return count;
}

/* A verdict is large, and there is one for each line, so it is made in place. */
static void judge(struct verdict *verdict, const struct step *step,
		  const struct event_logged *logged)
{
	static const struct verdict blank = {.has_evidence = true};
	bool is_inside = step->phase == PHASE_CLEANUP || step->phase == PHASE_AT;

	*verdict = blank;
	verdict->step = *step;
	verdict->thread_ns = verdict->lost_ns = verdict->waited_ns = step->ns;
	verdict->problem = is_inside ? PROBLEM_OPERATION : PROBLEM_UNEXPLAINED;
	verdict->is_no_collection = logged->is_no_collection;
	if (step->phase == PHASE_AT && logged->reach_ns != NS_UNKNOWN)
		verdict->subject = logged->operation;
	if (step->phase != PHASE_REACH)
		return;
	verdict->subject = logged->last_thread;
	if (logged->last_thread || logged->last_tid)
		verdict->lateness = LATE_THREAD;
	else if (logged->noticed_late)
		verdict->lateness = LATE_VM_THREAD;
}

/* The longest phase, and then each other that is long enough to matter. Returns how many. */
static size_t judge_phases(const struct path *path, const struct event_logged *logged,
			   struct verdict *verdicts)
{
	const struct step *longest = path->steps, *end = path->steps + path->count;
	size_t count = 1;

	for (const struct step *step = longest + 1; step < end; step++)
		if (step->ns > longest->ns)
			longest = step;
	judge(verdicts, longest, logged);
	for (const struct step *step = path->steps; step < end; step++)
		if (step != longest && step->ns >= ABNORMAL_DELAY_NS)
			judge(&verdicts[count++], step, logged);
	return count;
}

static struct interval make_interval(int32_t tid, int64_t begin_ns, int64_t ns, bool idle)
{
	return (struct interval){begin_ns, begin_ns + ns, tid, -1, CAUSE_UNEXPLAINED, idle, NULL};
}

static struct lane make_lane(const struct episode_thread *thread, int64_t begin_ns,
			     struct arena *arena)
{
	struct interval *intervals = arena_alloc(arena, 3 * sizeof(*intervals));
	int64_t arrive_ns = thread->ns[METRIC_ARRIVE], stopped_ns = thread->ns[METRIC_STOPPED];
	int64_t resume_ns = MIN(MAX(thread->ns[METRIC_RESUME], 0), stopped_ns);
	size_t count = 0;

	if (thread->waited_for)
		intervals[count++] = make_interval(thread->tid, begin_ns, arrive_ns, false);
	if (stopped_ns > 0)
		intervals[count++] = make_interval(thread->tid, begin_ns + arrive_ns,
						   stopped_ns - resume_ns, true);
	if (resume_ns > 0)
		intervals[count++] =
			make_interval(thread->tid, begin_ns + arrive_ns + stopped_ns - resume_ns,
				      resume_ns, false);
	return (struct lane){thread->tid, NULL, intervals, count};
}

static const struct timeline *make_timeline(const struct episode *episode, struct arena *arena)
{
	const struct path *path = &episode->path;
	struct timeline *timeline = arena_alloc(arena, sizeof(*timeline));
	struct interval *critical = arena_alloc(arena, path->count * sizeof(*critical));
	struct lane *lanes = arena_alloc(arena, (episode->thread_count + 1) * sizeof(*lanes));
	int64_t now_ns = episode->begin_ns;
	size_t count = 0;

	for (enum phase phase = 0; phase <= PHASE_COUNT; phase++) {
		timeline->starts_ns[phase] = now_ns;
		if (count == path->count || path->steps[count].phase != phase)
			continue;
		critical[count] =
			make_interval(path->steps[count].tid, now_ns, path->steps[count].ns, false);
		now_ns = critical[count++].end_ns;
	}
	timeline->critical = critical;
	timeline->critical_count = count;

	struct interval whole = make_interval(0, episode->begin_ns, episode->total_ns, false);

	timeline->lanes = lanes;
	lanes[timeline->lane_count++] =
		(struct lane){0, "VM Thread", arena_copy(arena, &whole, 1, sizeof(whole)), 1};
	for (size_t i = 0; i < episode->thread_count; i++) {
		if (episode->threads[i].ns[METRIC_ARRIVE] == NS_UNKNOWN)
			continue;

		struct lane *lane = &lanes[timeline->lane_count++];

		*lane = make_lane(&episode->threads[i], episode->begin_ns, arena);
		if (lane->count)
			timeline->starts_ns[PHASE_COUNT] =
				MAX(timeline->starts_ns[PHASE_COUNT],
				    lane->intervals[lane->count - 1].end_ns);
	}
	return timeline;
}

FLATTEN void log_episode_emit(struct sink *next, const struct jvm_info *jvm,
			      const struct event_logged *logged, int64_t start_ns,
			      struct arena *scratch)
{
	struct episode episode;
	struct step steps[PHASE_COUNT];
	struct verdict verdicts[PHASE_COUNT];
	size_t step_count = make_steps(logged, steps);

	episode_init(&episode, jvm, logged->kind);
	episode.gc = logged->gc.kind ? &logged->gc : NULL;
	episode.gc_only = logged->gc_only;
	episode.operation = logged->operation;
	episode.has_begin = logged->begin_ns != NS_UNKNOWN;
	episode.begin_ns = episode.has_begin ? logged->begin_ns - start_ns : 0;
	episode.reach_ns = logged->reach_ns;
	episode.cleanup_ns = logged->cleanup_ns;
	episode.at_ns = logged->at_ns;
	episode.leave_ns = logged->leave_ns;
	episode.total_ns = logged->total_ns;
	episode.complete = logged->complete && logged->total_ns != NS_UNKNOWN;
	episode.log_passes = logged->passes;
	if (logged->thread_count || next->wishes.timelines)
		arena_reset(scratch);
	if (logged->thread_count)
		add_threads(&episode, logged, scratch);
	cost_estimate(&episode);
	if (episode.complete) {
		/* Any part of it may have been delay. */
		episode.abnormal = logged->total_ns >= ABNORMAL_DELAY_NS;
		episode.path = (struct path){steps, step_count};
		episode.verdicts = verdicts;
		episode.verdict_count = judge_phases(&episode.path, logged, verdicts);
		if (next->wishes.timelines && episode.has_begin)
			episode.timeline = make_timeline(&episode, scratch);
	}
	sink_call(next, episode, &episode);
}
