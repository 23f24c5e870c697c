/* Who or what a stall was for, and whose problem its time is. */
#include "analysis/kinds/stalls/episode.h"
#include "model/cgroup.h"

/* A cause with less of a stall than this is not worth a verdict of its own. */
#define NOTABLE_SHARE 10
/* A collector falls behind over a whole cycle, and not only while threads wait for it. */
#define CYCLE_NS NS_PER_S
#define DEPRIVED_ABOVE 0.5
#define THROTTLED_FROM_SHARE 4

static int64_t part_of(int64_t ns, int64_t part, int64_t whole)
{
	return part >= whole ? ns : (int64_t)((double)ns * (double)part / (double)whole);
}

/* It has `part` of `whole` of the stall. */
static struct verdict *add_verdict(struct draft *draft, enum cause cause, int64_t part,
				   int64_t whole)
{
	struct episode *episode = &draft->episode;
	struct verdict *verdict = (struct verdict *)episode->verdicts + episode->verdict_count++;
	int64_t ns = part_of(episode->delay_ns, part, whole);

	episode->cause_ns[cause] += ns;
	*verdict = (struct verdict){
		.step = {.cause = cause, .ns = ns},
		.thread_ns = ns,
		.problem = causes[cause].problem,
		.lost_ns = part_of(episode->lost_ns, part, whole),
		.waited_ns = part_of(episode->longest_ns, part, whole),
		.has_evidence = true,
	};
	if (cause == CAUSE_THROTTLED) {
		verdict->quota = draft->watch->background.quota;
		verdict->subject = cgroup_limit(verdict->quota.cgroup, &draft->watch->arena);
	}
	return verdict;
}

static struct verdict *blame_on_victims(struct draft *draft, enum cause cause)
{
	struct verdict *verdict = add_verdict(draft, cause, 1, 1);
	const struct victim *worst = draft->holdup.victims;

	if (draft->holdup.is_whole_process)
		return verdict;
	verdict->step.tid = worst->tid;
	verdict->step.thread = worst->name;
	verdict->virtual_thread = worst->virtual_thread;
	verdict->thread_ns = MIN(worst->ns, verdict->step.ns);
	/* The code of a thread that lacks a CPU or memory is not the cause. */
	if (cause != CAUSE_RUNQUEUE && cause != CAUSE_THROTTLED && cause != CAUSE_STOPPED &&
	    cause != CAUSE_COLLECTOR) {
		verdict->method = worst->method;
		verdict->stack = worst->stack;
		verdict->depth = worst->depth;
	}
	return verdict;
}

static void add_rivals(const struct draft *draft, struct verdict *verdict)
{
	const struct wait *witness = NULL;

	vec_each(wait, &draft->group->waits)
		if ((*wait)->queue &&
		    (!witness || (*wait)->end - (*wait)->begin > witness->end - witness->begin))
			witness = *wait;
	if (!witness)
		return;
	verdict->step.tid = witness->tid;
	verdict->step.thread = witness->name;
	verdict->virtual_thread = witness->virtual_thread;
	verdict->thread_ns = MIN(witness->end - witness->begin, verdict->step.ns);
	verdict->queue = witness->queue->queue;
	verdict->subject = witness->queue->subject;
	if (verdict_behind(verdict) == BEHIND_NEIGHBOUR)
		verdict->problem = PROBLEM_NEIGHBOUR;
	else if (verdict_behind(verdict) == BEHIND_NOBODY)
		verdict->problem = PROBLEM_UNEXPLAINED;
}

/* The shortage of memory that the wait was due to, or NULL. */
static const struct shortage *shortage_behind(const struct background *background,
					      const struct wait *wait)
{
	if (wait->cause == CAUSE_RECLAIM)
		return last_shortage(background, wait->begin, wait->end);
	/* A cgroup at its limit drops the very pages that are then waited for. */
	if (wait->cause == CAUSE_PAGE_FAULT)
		return cgroup_shortage_at(background, wait->begin + (wait->end - wait->begin) / 2);
	return NULL;
}

static void judge_host(struct draft *draft)
{
	const struct wait *wait = draft->longest;
	const struct shortage *shortage = shortage_behind(&draft->watch->background, wait);
	struct verdict *verdict = blame_on_victims(draft, wait->cause);

	verdict->is_jvm_cleared = true;
	verdict->sleep = wait->sleep;
	if (wait->cause == CAUSE_RUNQUEUE) {
		add_rivals(draft, verdict);
	} else if (shortage) {
		verdict->problem = PROBLEM_MEMORY_PRESSURE;
		verdict->reclaim = shortage->reason;
		verdict->subject = verdict->cgroup = shortage->cgroup;
	} else if (wait->cause != CAUSE_THROTTLED && wait->cause != CAUSE_RECLAIM) {
		verdict->subject = wait->sleep.subject;
	}
	draft->holdup.subject = verdict->subject;
}

static bool is_often_throttled(const struct background *background, int64_t begin, int64_t end)
{
	return periods_overlap(&background->throttles, begin, end) >=
	       (end - begin) / THROTTLED_FROM_SHARE;
}

/* The ledger gives all of this to a heap that is full. */
static void judge_allocation(struct draft *draft)
{
	const struct background *background = &draft->watch->background;
	int64_t from = draft->group->begin - CYCLE_NS, until = draft->group->end;
	double deprived = collector_deprivation(background, from, until);
	bool was_throttled = is_often_throttled(background, from, until) ||
			     is_often_throttled(background, draft->group->begin, until);

	draft->holdup.heap_wait = draft->longest->heap_wait;
	draft->holdup.subject = heap_wait_names[draft->holdup.heap_wait];
	if (deprived <= DEPRIVED_ABOVE)
		return (void)blame_on_victims(draft, CAUSE_COLLECTOR);

	struct verdict *verdict =
		add_verdict(draft, was_throttled ? CAUSE_THROTTLED : CAUSE_RUNQUEUE, 1, 1);

	verdict->is_gc_worker = verdict->step.estimated = true;
	verdict->thread_ns = (int64_t)((double)verdict->step.ns * deprived);
}

static void judge_pinning(struct draft *draft)
{
	struct verdict *verdict = blame_on_victims(draft, CAUSE_ASLEEP);

	verdict->problem = PROBLEM_PINNED;
	draft->holdup.subject = verdict->subject = verdict->method;
}

static const char *subject_of(const struct draft *draft, uint64_t address)
{
	const struct lock *lock = table_get(&draft->watch->locks, address);

	return lock && address > LOCK_OF_JNI ? lock->subject : NULL;
}

static const char *method_in(const struct sighting *seen)
{
	const struct frame *caller = seen ? stack_caller(seen->frames, seen->depth) : NULL;

	return caller ? caller->name : NULL;
}

/*
 * Whatever a holder did, the cure is not to hold the lock meanwhile. But the host's doing is not.
 */
static void charge_to_lock(const struct draft *draft, struct verdict *verdict, uint64_t lock)
{
	enum cause cause = verdict->step.cause;

	if (cause == CAUSE_THROTTLED || cause == CAUSE_RECLAIM || cause == CAUSE_COLLECTOR ||
	    cause == CAUSE_STOPPED)
		return;
	verdict->problem = holdup_kinds[draft->holdup.kind].problem;
	if (draft->holdup.kind == STALL_JNI_CRITICAL) {
		verdict->subject = draft->holdup.subject;
		verdict->sleep = (struct sleep_reason){0};
		return;
	}
	verdict->subject = verdict->held_lock.subject =
		subject_of(draft, lock) ?: holdup_kinds[draft->holdup.kind].name;
	verdict->waiter = draft->holdup.victims->name;
}

static void blame_on_holder(struct draft *draft, const struct share *share, int64_t whole)
{
	const struct hold *hold = last_link(share)->hold;
	const struct sighting *seen = share_sighting(draft->watch, draft->group, share);
	struct verdict *verdict =
		add_verdict(draft, share->cause, draft->blame.cause_ns[share->cause], whole);

	verdict->step.tid = share->tid;
	verdict->step.thread = hold->name;
	verdict->virtual_thread = hold->virtual_thread;
	verdict->step.estimated = hold->estimated;
	verdict->step.ns = draft->blame.cause_ns[share->cause];
	verdict->thread_ns = share->ns;
	verdict->sleep = hold->sleep;
	verdict->method = method_in(seen);
	verdict->stack = seen ? seen->frames : NULL;
	verdict->depth = seen ? seen->depth : 0;
	if (draft->holdup.kind == STALL_JNI_CRITICAL && !draft->holdup.subject)
		draft->holdup.subject = verdict->method;
	charge_to_lock(draft, verdict, last_link(share)->lock);
}

static void list_holders(struct draft *draft, const struct share *share)
{
	struct holder *holders =
		arena_alloc(&draft->watch->arena, share->chain_length * sizeof(*holders));

	for (size_t i = 0; i < share->chain_length; i++) {
		const struct link *link = &share->chain[i];
		const struct hold *hold = link->hold;
		const struct sighting *seen = typical_sighting(&draft->watch->background, hold->tid,
							       hold->begin, share->end);

		holders[i] = (struct holder){hold->tid,
					     hold->name,
					     hold->virtual_thread,
					     link->kind,
					     subject_of(draft, link->lock),
					     method_in(seen)};
	}
	holders[share->chain_length - 1].method = draft->episode.verdicts->method;
	draft->holdup.holders = holders;
	draft->holdup.holder_count = share->chain_length;
	draft->holdup.deadlock_from = share->cycle_from;
	/* A cycle that ends by itself, as a timed tryLock's does, was none. */
	draft->holdup.is_deadlock =
		share->is_cycle && share->ns > draft->blame.ns / 2 && draft->is_unfinished;
}

/* Where holders are known for most of it, they are charged with all of it. */
static void judge_holders(struct draft *draft)
{
	const struct blame *blame = &draft->blame;
	int64_t known_ns = blame->known_ns - blame->idle_ns, whole = 0;
	unsigned done = 0;

	draft->holdup.subject = subject_of(draft, draft->first->lock) ?: draft->first->subject;
	if (!blame->shares.count || known_ns < blame->ns / 2)
		return charge_to_lock(draft, add_verdict(draft, CAUSE_LOCK, 1, 1),
				      draft->first->lock);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (blame->cause_ns[cause] >= known_ns / NOTABLE_SHARE ||
		    cause == blame->shares.items->cause)
			whole += blame->cause_ns[cause];
		else
			done |= 1U << cause;
	vec_each(share, &blame->shares) {
		if (!(done >> share->cause & 1))
			blame_on_holder(draft, share, whole);
		done |= 1U << share->cause;
	}
	memcpy(draft->episode.cause_ns, blame->cause_ns, sizeof(blame->cause_ns));
	draft->episode.cause_ns[CAUSE_LOCK] += MAX(draft->episode.delay_ns - known_ns, 0);
	list_holders(draft, blame->shares.items);
}

void judge_stall(struct draft *draft)
{
	static void (*const judges[STALL_KIND_COUNT])(struct draft * draft) = {
		[STALL_HOST] = judge_host,
		[STALL_ALLOCATION] = judge_allocation,
		[STALL_PINNED] = judge_pinning,
	};
	struct episode *episode = &draft->episode;
	struct arena *arena = &draft->watch->arena;
	struct step *steps = arena_alloc(arena, CAUSE_COUNT * sizeof(*steps));

	episode->verdicts = arena_alloc(arena, CAUSE_COUNT * sizeof(struct verdict));
	(judges[draft->holdup.kind] ?: judge_holders)(draft);
	for (size_t i = 0; i < episode->verdict_count; i++)
		steps[i] = episode->verdicts[i].step;
	episode->path = (struct path){steps, episode->verdict_count};
}
