#include "analysis/kinds/stalls/episode.h"

#include "analysis/kinds/stalls/group.h"

/* Where a wait begins or ends. */
struct edge {
	int64_t time;
	double change;
};

static int by_edge_time(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(b->change, a->change);
}

/* At each instant, it counts by the share of the working threads that it holds. */
static void find_cost(struct draft *draft)
{
	const struct group *group = draft->group;
	double working = working_threads(&draft->watch->background, group->begin, group->end);
	double held = 0, weight = 0, lost_ns = 0;
	VEC(struct edge) edges = {0};
	int64_t last = group->begin;

	vec_each(wait, &group->waits) {
		*vec_push(&edges) = (struct edge){(*wait)->begin, (*wait)->share};
		*vec_push(&edges) = (struct edge){(*wait)->end, -(*wait)->share};
	}
	vec_sort(&edges, by_edge_time);
	draft->episode.delay_ns = 0;
	vec_each(edge, &edges) {
		int64_t ns = held > 0 ? own_time(draft->watch, draft->first, last, edge->time) : 0;

		draft->episode.delay_ns += ns;
		lost_ns +=
			(double)ns *
			(draft->holdup.is_whole_process ? 1 : weight / MAX(MAX(working, held), 1));
		held += edge->change > 0 ? 1 : -1;
		weight += edge->change;
		last = edge->time;
	}
	draft->episode.lost_ns = (int64_t)MAX(lost_ns, 0);
	vec_free(&edges);
}

static int by_thread_then_length(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	return COMPARE(a->tid, b->tid) ?: COMPARE(b->ns, a->ns) ?: COMPARE(a->begin_ns, b->begin_ns);
}

static int by_length(const void *left, const void *right)
{
	const struct victim *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->tid, b->tid);
}

static struct victim *list_waits(struct draft *draft)
{
	const struct group *group = draft->group;
	struct victim *waits =
		arena_alloc(&draft->watch->arena, group->waits.count * sizeof(*waits));

	draft->episode.longest_ns = 0;
	draft->longest = draft->first;
	for (size_t i = 0; i < group->waits.count; i++) {
		const struct wait *wait = group->waits.items[i];
		int64_t ns = own_time(draft->watch, wait, wait->begin, wait->end);

		/*
		 * One that mostly queued behind its own JVM has lost only the rest to this stall.
		 */
		if (wait->share < 0.5)
			ns = (int64_t)((double)ns * wait->share);
		waits[i] = (struct victim){wait->tid, wait->name, wait->virtual_thread,
					   wait->begin - draft->watch->start_ns, .ns = ns};
		draft->holdup.thread_ns = add_saturating(draft->holdup.thread_ns, ns);
		if (ns > draft->episode.longest_ns) {
			draft->episode.longest_ns = ns;
			draft->longest = wait;
		}
	}
	qsort(waits, group->waits.count, sizeof(*waits), by_thread_then_length);
	draft->holdup.wait_count = group->waits.count;
	draft->holdup.waits = waits;
	return waits;
}

static void add_stack(const struct draft *draft, struct victim *victim)
{
	const struct sighting *seen = NULL;

	vec_each(listed, &draft->group->waits) {
		const struct wait *wait = *listed;
		const struct sighting *here =
			wait->tid != victim->tid
				? NULL
				: typical_sighting(&draft->watch->background, wait->tid,
						   wait->begin, wait->end);

		if (here && (!seen || wait->begin - draft->watch->start_ns == victim->begin_ns))
			seen = here;
	}
	if (!seen)
		return;

	const struct frame *caller = stack_caller(seen->frames, seen->depth);

	victim->stack = seen->frames;
	victim->depth = seen->depth;
	victim->method = caller ? caller->name : NULL;
}

static void list_victims(struct draft *draft)
{
	const struct victim *waits = list_waits(draft);
	struct victim *victims =
		arena_alloc(&draft->watch->arena, draft->holdup.wait_count * sizeof(*victims));
	size_t count = 0;

	for (size_t i = 0; i < draft->holdup.wait_count; i++) {
		if (count && victims[count - 1].tid == waits[i].tid)
			victims[count - 1].ns = add_saturating(victims[count - 1].ns, waits[i].ns);
		else
			victims[count++] = waits[i];
	}
	qsort(victims, count, sizeof(*victims), by_length);
	draft->holdup.thread_count = (int64_t)count;
	draft->holdup.victim_count = MIN(count, MAX_VICTIMS);
	draft->holdup.victims = victims;
	for (size_t i = 0; i < draft->holdup.victim_count; i++)
		add_stack(draft, &victims[i]);
}

static void set_times(struct draft *draft, enum stall_state state)
{
	const struct group *group = draft->group;
	struct episode *episode = &draft->episode;
	int64_t ns = group->end - group->begin;
	bool before_trace = false;

	vec_each(wait, &group->waits)
		before_trace |= (*wait)->before_trace;
	episode->begin_ns = group->begin - draft->watch->start_ns;
	episode->has_begin = true;
	if (state == STALL_ENDED) {
		episode->total_ns = own_time(draft->watch, draft->first, group->begin, group->end);
		episode->complete = !before_trace && !group->is_cut;
		return;
	}
	episode->open_ns = ns;
	episode->died = state == STALL_DIED;
	/* Any lock can be busy for a moment as the trace begins. */
	episode->stuck =
		episode->longest_ns >= STUCK_NS / 10 * 9 ||
		(before_trace && (draft->holdup.is_whole_process || draft->holdup.is_deadlock));
}

/* A pause has a report of its own, and may have had all of the waits' time. */
static bool is_worth_reporting(const struct draft *draft, enum stall_state state)
{
	if (state == STALL_OPEN)
		return draft->episode.stuck;
	if (state == STALL_CUT_OFF)
		return draft->episode.longest_ns >= draft->watch->threshold_ns;
	return draft->episode.longest_ns > 0 || group_was_reported(draft->group);
}

bool report_stall(struct stall_watch *watch, const struct group *group, enum stall_state state)
{
	const struct wait *first = group->waits.items[0];
	struct draft draft = {
		.watch = watch,
		.group = group,
		.first = first,
		.is_unfinished = state != STALL_ENDED,
		.holdup = {.kind = first->kind,
			   .key = group->key,
			   .is_whole_process = stops_process(first)},
	};

	arena_reset(&watch->arena);
	episode_init_stall(&draft.episode, watch->evidence->jvm, &draft.holdup);
	list_victims(&draft);
	find_cost(&draft);
	if (has_holder(first))
		draft.blame = blame_group(watch, group);
	judge_stall(&draft);
	set_times(&draft, state);

	bool is_worth_it = is_worth_reporting(&draft, state);

	if (is_worth_it && watch->out->wishes.timelines)
		draw_stall(&draft);
	if (is_worth_it)
		watch->out->episode(watch->out, &draft.episode);
	vec_free(&draft.blame.shares);
	return is_worth_it;
}
