#include "analysis/kinds/stalls/chains.h"

/* With more threads than this holding it in turn, no one of them is the cause. */
#define MAX_SHARES 256

struct walk {
	const struct stall_watch *watch;
	const struct group *group;
	struct blame *blame;
	struct link chain[LONGEST_CHAIN];
	size_t length;
};

static struct share *add_share(struct walk *walk, enum cause cause, int64_t begin, int64_t end,
			       int64_t ns)
{
	struct blame *blame = walk->blame;
	int32_t tid = walk->chain[walk->length - 1].hold->tid;
	struct share *found = NULL;

	if (ns <= 0)
		return NULL;
	blame->known_ns += ns;
	blame->cause_ns[cause] += ns;
	vec_each(share, &blame->shares)
		if (share->tid == tid && share->cause == cause)
			found = share;
	if (!found && blame->shares.count == MAX_SHARES)
		return NULL;
	if (!found)
		*(found = vec_push(&blame->shares)) = (struct share){.tid = tid, .cause = cause};
	found->ns += ns;
	if (end - begin <= found->end - found->begin)
		return NULL;
	found->begin = begin;
	found->end = end;
	found->is_cycle = false;
	found->chain_length = walk->length;
	memcpy(found->chain, walk->chain, walk->length * sizeof(*walk->chain));
	return found;
}

/* A socket is waited on for an answer, and a file for its disk. */
enum cause cause_of_holders_sleep(const struct sleep_reason *sleep)
{
	enum cause cause = cause_of_sleep(sleep->kind);

	if (cause == CAUSE_UNEXPLAINED || sleep->kind == SLEEP_FUTEX || sleep->role == ROLE_STREAM)
		return CAUSE_ASLEEP;
	return cause;
}

/* In doubt a wait is idle. */
static bool is_idle(const struct walk *walk, const struct hold *hold)
{
	const struct sighting *seen = typical_sighting(&walk->watch->background, hold->tid,
						       hold->begin, hold->end + NS_PER_MS);

	return !seen || stack_waits_for_work(seen->frames, seen->depth);
}

static void add_queueing(struct walk *walk, const struct hold *hold, int64_t begin, int64_t end,
			 int64_t ns)
{
	const struct background *background = &walk->watch->background;
	int64_t throttled_ns = MIN(periods_overlap(&background->throttles, begin, end), ns);

	add_share(walk, CAUSE_THROTTLED, begin, end, throttled_ns);
	add_share(walk, CAUSE_RUNQUEUE, begin, end, ns - throttled_ns);
	walk->blame->behind_own_ns += hold->state == HOLDER_BEHIND_OWN ? ns - throttled_ns : 0;
}

/* After a collection, Heap_lock goes from one waiter to the next, and each needs a CPU for that. */
static int64_t add_queueing_for_heap(struct walk *walk, uint64_t address, int64_t begin,
				     int64_t end)
{
	const struct lock *lock = table_get(&walk->watch->locks, address);
	int64_t queued_ns = 0;
	size_t i;

	if (!lock)
		return 0;
	vec_partition(i, &lock->holds, hold, hold->end <= begin);
	for (; i < lock->holds.count && lock->holds.items[i].begin < end; i++) {
		const struct hold *hold = &lock->holds.items[i];

		if (!is_queued(hold->state))
			continue;

		int64_t from = MAX(hold->begin, begin), until = MIN(hold->end, end);
		int64_t ns = time_outside_pauses(&walk->watch->background, from, until, true);

		add_queueing(walk, hold, from, until, ns);
		queued_ns += ns;
	}
	return queued_ns;
}

static void follow_lock(struct walk *walk, uint64_t address, enum holdup_kind kind, int64_t begin,
			int64_t end);

static void follow_holders_wait(struct walk *walk, int64_t begin, int64_t end, int64_t ns)
{
	const struct link *link = &walk->chain[walk->length - 1];
	const struct waiter *waiter = table_get(&walk->watch->waiters, link->hold->tid);

	if (!waiter)
		return;

	const struct wait *open = waiter->open && waiter->open->begin < end ? waiter->open : NULL;
	uint64_t lock = open ? open->lock : waiter->last.lock;
	enum holdup_kind kind = open ? open->kind : waiter->last.kind;

	/* If it waited for this very lock, it was not yet the holder. */
	if (lock == link->lock || kind == STALL_HOST ||
	    (!open && !overlap(waiter->last.begin, waiter->last.end, begin, end)))
		return;
	if ((open ? open->heap_wait : waiter->last.heap_wait) == HEAP_WAIT_COLLECTION)
		ns -= add_queueing_for_heap(walk, lock, begin, end);
	if (kind == STALL_ALLOCATION || kind == STALL_JNI_CRITICAL)
		return (void)add_share(walk, CAUSE_COLLECTOR, begin, end, ns);
	for (size_t i = 0; i < walk->length; i++) {
		struct share *cycle = NULL;

		if (walk->chain[i].lock != lock)
			continue;
		if ((cycle = add_share(walk, CAUSE_LOCK, begin, end, ns))) {
			cycle->is_cycle = true;
			cycle->cycle_from = i;
		}
		return;
	}
	follow_lock(walk, lock, kind, begin, end);
}

static void follow_hold(struct walk *walk, const struct hold *hold, int64_t begin, int64_t end)
{
	const struct background *background = &walk->watch->background;
	int64_t ns = time_outside_pauses(background, begin, end, true);
	struct blame *blame = walk->blame;

	if (hold->state == HOLDER_WAITING) {
		follow_holders_wait(walk, begin, end, ns);
	} else if (is_queued(hold->state)) {
		add_queueing(walk, hold, begin, end, ns);
	} else if (hold->state == HOLDER_IDLE ||
		   (hold->state == HOLDER_MAYBE_IDLE && is_idle(walk, hold))) {
		blame->idle_ns += ns;
		blame->known_ns += ns;
	} else if (hold->state != HOLDER_PAUSED) {
		add_share(walk,
			  hold->state == HOLDER_RUNNING ? CAUSE_RUNNING
							: cause_of_holders_sleep(&hold->sleep),
			  begin, end, ns);
	}
}

/* A chain has at most LONGEST_CHAIN links, which bounds the recursion. */
// NOLINTNEXTLINE(misc-no-recursion)
static void follow_lock(struct walk *walk, uint64_t address, enum holdup_kind kind, int64_t begin,
			int64_t end)
{
	const struct lock *lock = table_get(&walk->watch->locks, address);
	size_t i;

	if (!lock || walk->length == LONGEST_CHAIN)
		return;

	/* Looks grow rarer as a wait goes on, and not every release wakes a waiter. */
	bool last_goes_on = walk->group->is_open || address == LOCK_OF_JNI;

	vec_partition(i, &lock->holds, hold, hold->end <= begin);
	for (; i < lock->holds.count && lock->holds.items[i].begin < end; i++) {
		const struct hold *hold = &lock->holds.items[i];
		bool is_last = i + 1 == lock->holds.count || hold[1].begin >= end;

		walk->chain[walk->length++] = (struct link){hold, address, kind};
		follow_hold(walk, hold, MAX(hold->begin, begin),
			    is_last && last_goes_on ? end : MIN(hold->end, end));
		walk->length--;
	}
}

static int by_time(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->cause, b->cause);
}

struct blame blame_group(const struct stall_watch *watch, const struct group *group)
{
	const struct wait *first = group->waits.items[0];
	struct blame blame = {
		.ns = time_outside_pauses(&watch->background, group->begin, group->end, true)};
	struct walk walk = {.watch = watch, .group = group, .blame = &blame};
	uint64_t lock = first->lock;

	/* Where no look found the thread in the critical region, it is the one that woke them. */
	if (first->kind == STALL_JNI_CRITICAL)
		lock = time_held(watch, LOCK_OF_JNI, group->begin, group->end) ? LOCK_OF_JNI
									       : LOCK_OF_VM;
	follow_lock(&walk, lock, first->kind, group->begin, group->end);
	vec_sort(&blame.shares, by_time);
	return blame;
}

const struct sighting *share_sighting(const struct stall_watch *watch, const struct group *group,
				      const struct share *share)
{
	const struct background *background = &watch->background;
	const struct sighting *seen =
		typical_sighting(background, share->tid, share->begin, share->end);
	const struct lock *lock = table_get(&watch->locks, last_link(share)->lock);

	if (seen)
		return seen;
	/* Another stretch like it will do. A thread that is queued is where it last ran. */
	vec_each(hold, &lock->holds) {
		enum holder_state wanted = last_link(share)->hold->state;

		if (!seen && hold->tid == share->tid && hold->end > group->begin &&
		    hold->begin < group->end &&
		    (hold->state == wanted || MAX(hold->state, wanted) <= HOLDER_BEHIND_OWN))
			seen = typical_sighting(background, share->tid, hold->begin,
						hold->end + NS_PER_MS);
	}
	return seen;
}
