/* A stall for drawing: a lane for each holder, and for each of the worst victims. */
#include "analysis/kinds/stalls/episode.h"

#define MAX_HOLDER_LANES 16

typedef VEC(struct interval) interval_list;

static void add_interval(const struct draft *draft, interval_list *list, int64_t begin, int64_t end,
			 struct interval interval)
{
	interval.begin_ns = MAX(begin, draft->group->begin) - draft->watch->start_ns;
	interval.end_ns = MIN(end, draft->group->end) - draft->watch->start_ns;
	interval.cpu = -1;
	if (interval.end_ns > interval.begin_ns)
		*vec_push(list) = interval;
}

static struct interval interval_of(const struct stall_watch *watch, const struct hold *hold)
{
	struct interval interval = {
		.tid = hold->tid, .cause = CAUSE_RUNNING, .label = hold->sleep.subject};

	if (is_queued(hold->state))
		interval.cause = periods_overlap(&watch->background.throttles, hold->begin,
						 hold->end) > (hold->end - hold->begin) / 2
					 ? CAUSE_THROTTLED
					 : CAUSE_RUNQUEUE;
	else if (hold->state == HOLDER_WAITING)
		interval.cause = CAUSE_LOCK;
	else if (hold->state != HOLDER_RUNNING)
		interval.cause = cause_of_holders_sleep(&hold->sleep);
	interval.idle = hold->state == HOLDER_IDLE || hold->state == HOLDER_PAUSED;
	return interval;
}

/* With a `tid` of 0, those of every holder. */
static void add_holds(const struct draft *draft, interval_list *list, uint64_t address, int32_t tid)
{
	const struct lock *lock = table_get(&draft->watch->locks, address);

	vec_each(hold, &lock->holds)
		if (!tid || hold->tid == tid)
			add_interval(draft, list, hold->begin, hold->end,
				     interval_of(draft->watch, hold));
}

static void add_waits(const struct draft *draft, interval_list *list, int32_t tid)
{
	static const enum cause causes_by_kind[STALL_KIND_COUNT] = {
		[STALL_ALLOCATION] = CAUSE_COLLECTOR, [STALL_JNI_CRITICAL] = CAUSE_COLLECTOR,
		[STALL_MONITOR] = CAUSE_LOCK,	      [STALL_LOCK] = CAUSE_LOCK,
		[STALL_CLASS_INIT] = CAUSE_LOCK,      [STALL_PINNED] = CAUSE_ASLEEP,
	};

	vec_each(listed, &draft->group->waits) {
		const struct wait *wait = *listed;

		if (wait->tid == tid)
			add_interval(
				draft, list, wait->begin, wait->end,
				(struct interval){.tid = tid,
						  .cause = wait->kind == STALL_HOST
								   ? wait->cause
								   : causes_by_kind[wait->kind],
						  .label = wait->subject ?: draft->holdup.subject});
	}
}

static int by_begin(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return COMPARE(a->begin_ns, b->begin_ns) ?: COMPARE(a->end_ns, b->end_ns);
}

/* A thread can be a holder and a victim. Empties the list. */
static const struct interval *keep(struct arena *arena, interval_list *list, size_t *count)
{
	*count = 0;
	vec_sort(list, by_begin);
	vec_each(interval, list) {
		if (*count)
			interval->begin_ns =
				MAX(interval->begin_ns, list->items[*count - 1].end_ns);
		if (interval->end_ns > interval->begin_ns)
			list->items[(*count)++] = *interval;
	}
	list->count = 0;
	return arena_copy(arena, list->items, *count, sizeof(struct interval));
}

static void add_lane(struct draft *draft, struct timeline *timeline, interval_list *list,
		     int32_t tid, const char *name)
{
	struct lane *lane = (struct lane *)timeline->lanes;

	while (lane < timeline->lanes + timeline->lane_count && lane->tid != tid)
		lane++;
	if (lane < timeline->lanes + timeline->lane_count) {
		list->count = 0;
		return;
	}
	add_waits(draft, list, tid);
	*lane = (struct lane){.tid = tid, .name = name};
	lane->intervals = keep(&draft->watch->arena, list, &lane->count);
	timeline->lane_count++;
}

void draw_stall(struct draft *draft)
{
	struct arena *arena = &draft->watch->arena;
	struct timeline *timeline = arena_alloc(arena, sizeof(*timeline));
	const struct holdup *holdup = &draft->holdup;
	interval_list list = {0};

	for (enum phase phase = 0; phase <= PHASE_COUNT; phase++)
		timeline->starts_ns[phase] =
			(phase <= PHASE_REACH ? draft->group->begin : draft->group->end) -
			draft->watch->start_ns;
	timeline->lanes =
		arena_alloc(arena, (MAX_HOLDER_LANES + MAX_VICTIMS) * sizeof(struct lane));
	vec_each(share, &draft->blame.shares) {
		for (size_t i = share->chain_length;
		     i-- > 0 && timeline->lane_count < MAX_HOLDER_LANES;) {
			const struct hold *hold = share->chain[i].hold;

			add_holds(draft, &list, share->chain[i].lock, hold->tid);
			add_lane(draft, timeline, &list, hold->tid, hold->name);
		}
	}
	for (size_t i = 0; i < holdup->victim_count; i++)
		add_lane(draft, timeline, &list, holdup->victims[i].tid, holdup->victims[i].name);
	if (holdup->holder_count)
		add_holds(draft, &list, last_link(draft->blame.shares.items)->lock, 0);
	else
		add_waits(draft, &list, holdup->victims->tid);
	timeline->critical = keep(arena, &list, &timeline->critical_count);
	vec_free(&list);
	draft->episode.timeline = timeline;
}
