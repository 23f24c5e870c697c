#include "analysis/figures.h"

#include "analysis/kinds/kinds.h"

/* From this length on, a clean-up is charged by its steps. */
#define LONG_CLEANUP_NS NS_PER_MS

static const size_t members[] = {
	[TIME_TOTAL] = offsetof(struct episode, total_ns),
	[TIME_REACH] = offsetof(struct episode, reach_ns),
	[TIME_CLEANUP] = offsetof(struct episode, cleanup_ns),
	[TIME_AT] = offsetof(struct episode, at_ns),
	[TIME_LEAVE] = offsetof(struct episode, leave_ns),
	[TIME_REQUEST] = offsetof(struct episode, request_ns),
	[TIME_DELAY] = offsetof(struct episode, delay_ns),
	[TIME_WORK] = offsetof(struct episode, work_ns),
	[TIME_HELD] = offsetof(struct episode, held_ns),
	[TIME_LOST] = offsetof(struct episode, lost_ns),
	[TIME_LONGEST] = offsetof(struct episode, longest_ns),
};

bool figures_suffice(const struct episode *episode)
{
	int64_t cleanup_ns = 0;

	for (size_t i = 0; i < episode->path.count; i++)
		if (episode->path.steps[i].phase == PHASE_CLEANUP)
			cleanup_ns += episode->path.steps[i].ns;
	return episode->complete && !episode->abnormal && episode->total_ns >= 0 &&
	       cleanup_ns < LONG_CLEANUP_NS;
}

void figures_read_times(const struct episode *episode, int64_t times[TIME_COUNT])
{
	for (size_t i = 0; i < TIME_COUNT; i++)
		times[i] = NS_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		times[i] = *(const int64_t *)((const char *)episode + members[i]);
	for (size_t i = 0; i < episode->thread_count; i++)
		times[TIME_RESUME] = MAX(times[TIME_RESUME], episode->threads[i].ns[METRIC_RESUME]);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		times[TIME_OF_FIRST_CAUSE + cause] = episode->cause_ns[cause] ?: NS_UNKNOWN;
}

struct figures figures_of(const struct episode *episode)
{
	return (struct figures){
		.kind = episode->kind,
		.count = 1,
		.operation = episode->operation,
		.requester = episode->requester,
		.gc = episode->gc ? *episode->gc : no_collection,
	};
}

void figures_set_times(struct figures *figures, const int64_t times[TIME_COUNT],
		       struct arena *arena)
{
	struct summed_time known[TIME_COUNT];
	size_t count = 0;

	for (size_t i = 0; i < TIME_COUNT; i++)
		if (times[i] >= 0)
			known[count++] = (struct summed_time){(uint8_t)i, times[i]};
	figures->times = arena_copy(arena, known, count, sizeof(*known));
	figures->time_count = count;
}

/* An episode, and what it points to. */
struct restored {
	struct episode episode;
	struct episode_thread slowest;
	struct verdict verdict;
};

static void restore(struct restored *restored, const struct figures *group,
		    const struct jvm_info *jvm)
{
	struct episode *episode = &restored->episode;

	episode_init(episode, jvm, group->kind);
	episode_thread_init(&restored->slowest, 0, NULL);
	episode->operation = group->operation;
	episode->mean_of = group->count > 1 ? group->count : 0;
	episode->has_begin = episode->complete = true;
	episode->total_ns = episode->lost_ns = episode->longest_ns = 0;
	episode->threads = &restored->slowest;
	episode->verdicts = &restored->verdict;
	episode->verdict_count = 1;
	episode->gc = group->gc.kind ? &group->gc : NULL;
	episode->requester = group->requester;
}

static void set_time(struct restored *restored, enum episode_time which, int64_t ns)
{
	struct episode *episode = &restored->episode;

	if (which < ARRAY_SIZE(members)) {
		*(int64_t *)((char *)episode + members[which]) = ns;
	} else if (which == TIME_RESUME) {
		restored->slowest.ns[METRIC_RESUME] = ns;
		episode->thread_count = 1;
	} else if (which >= TIME_OF_FIRST_CAUSE) {
		episode->cause_ns[which - TIME_OF_FIRST_CAUSE] = ns;
	}
}

/* The largest part, as in any episode; but it names no thread. */
static void set_verdict(struct restored *restored)
{
	const struct episode *episode = &restored->episode;
	enum cause largest = 0;

	for (enum cause cause = 1; cause < CAUSE_COUNT; cause++)
		if (episode->cause_ns[cause] > episode->cause_ns[largest])
			largest = cause;

	bool is_work = episode->work_ns > episode->cause_ns[largest];
	int64_t ns = is_work ? episode->work_ns : episode->cause_ns[largest];

	restored->verdict = (struct verdict){
		.step = {.phase = is_work ? PHASE_AT : PHASE_REACH,
			 .cause = is_work ? CAUSE_RUNNING : largest,
			 .ns = ns},
		.thread_ns = ns,
		.work = is_work,
	};
}

/* The last of a group gets what the division leaves over, so the sums are exact. */
static void share_out(struct restored *restored, const struct figures *group, bool is_last)
{
	for (size_t i = 0; i < MIN(group->time_count, TIME_COUNT); i++) {
		int64_t sum_ns = group->times[i].ns;

		set_time(restored, group->times[i].which,
			 sum_ns / group->count + (is_last ? sum_ns % group->count : 0));
	}
	set_verdict(restored);
}

void figures_replay(const struct event_figures *event, const struct jvm_info *jvm, int64_t start_ns,
		    struct sink *out)
{
	int64_t count = 0, done = 0;
	struct restored restored;

	for (size_t i = 0; i < event->group_count; i++)
		count += event->groups[i].count;
	if (count > MOST_EPISODES_IN_FIGURES)
		return;

	int64_t step_ns = (event->last_ns - event->first_ns) / MAX(count - 1, 1);

	for (size_t i = 0; i < event->group_count; i++) {
		const struct figures *group = &event->groups[i];

		/* A kind that has no begin and end is never thinned. */
		if (!kind_rules[group->kind])
			continue;
		restore(&restored, group, jvm);
		for (int32_t left = group->count; left > 0; left--) {
			if (left == group->count || left == 1)
				share_out(&restored, group, left == 1);
			restored.episode.begin_ns = event->first_ns + done++ * step_ns - start_ns;
			sink_call(out, episode, &restored.episode);
		}
	}
}
