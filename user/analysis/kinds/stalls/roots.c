#include "analysis/kinds/stalls/roots.h"

#include "analysis/kinds/stalls/chains.h"

/* A holder's own doing is cleared below this part of a wait. */
#define CLEARED_BELOW_SHARE 5
#define SATURATED_FROM_QUEUED 2
#define SEEN_ENOUGH_SHARE 4
#define BOTTLENECK_FROM_NS (200 * NS_PER_MS)
#define BOTTLENECK_FROM_WAITERS 8 /* for each thread that is queued for a CPU */

static bool waits_for_work(const struct stall_watch *watch, const struct group *group)
{
	size_t idle = 0, seen = 0;

	for (size_t i = 0; i < MIN(group->waits.count, MAX_VICTIMS); i++) {
		const struct wait *wait = group->waits.items[i];
		const struct sighting *sighting =
			typical_sighting(&watch->background, wait->tid, wait->begin, wait->end);

		seen += sighting != NULL;
		idle += sighting && stack_waits_for_work(sighting->frames, sighting->depth);
	}
	return seen && idle == seen;
}

static void give_to_host(group_list *groups, struct group *group, const struct blame *blame)
{
	int64_t others_ns = blame->cause_ns[CAUSE_RUNQUEUE] - blame->behind_own_ns;

	vec_each(wait, &group->waits) {
		(*wait)->kind = STALL_HOST;
		(*wait)->heap_wait = HEAP_WAIT_NONE;
		(*wait)->cause = blame->cause_ns[CAUSE_THROTTLED] > others_ns ? CAUSE_THROTTLED
									      : CAUSE_RUNQUEUE;
	}
	group->key = wait_key(group->waits.items[0]);
	groups_join_alike(groups, group);
}

/* Waits for memory that a collector could not free for a critical region are that region's. */
static void check_for_jni(struct stall_watch *watch, group_list *groups, struct group *group)
{
	if (time_held(watch, LOCK_OF_JNI, group->begin, group->end) <
	    (group->end - group->begin) / 3)
		return;
	vec_each(wait, &group->waits)
		(*wait)->kind = STALL_JNI_CRITICAL;
	vec_each(wait, &group->waits)
		(*wait)->heap_wait = HEAP_WAIT_NONE;
	group->key = wait_key(group->waits.items[0]);
	groups_join_alike(groups, group);
}

static void note_root(struct group *group, const struct blame *blame)
{
	const struct share *share = blame->shares.items;

	group->root_lock = 0;
	if (!blame->shares.count || share->ns < blame->ns / 2)
		return;
	group->chain_length = share->chain_length;
	group->root_lock = last_link(share)->lock;
	for (size_t i = share->cycle_from; share->is_cycle && i < share->chain_length; i++)
		group->root_lock = MIN(group->root_lock, share->chain[i].lock);
}

/*
 * Where far more threads wait for a lock than for a CPU, and no one holder has kept them, the lock
 * is what limits the JVM. That its many holders also have to queue does not clear it. Heap_lock is
 * not such a lock: after a collection, its waiters only pass it on.
 */
static bool is_bottleneck(const struct group *group, const struct blame *blame, double queued)
{
	double waited_ns = 0;

	vec_each(wait, &group->waits)
		waited_ns += (double)((*wait)->end - (*wait)->begin);
	return group->waits.items[0]->kind != STALL_ALLOCATION && blame->ns >= BOTTLENECK_FROM_NS &&
	       (!blame->shares.count ||
		blame->shares.items->ns < blame->ns / CLEARED_BELOW_SHARE) &&
	       waited_ns / (double)blame->ns >= BOTTLENECK_FROM_WAITERS * MAX(queued, 1);
}

/* Short holds are not seen, but go like the others. */
static bool is_most_of_holds(const struct blame *blame, int64_t ns)
{
	return blame->known_ns >= blame->ns / SEEN_ENOUGH_SHARE && ns > blame->known_ns / 2;
}

static void look_into_holders(struct stall_watch *watch, group_list *groups, struct group *group)
{
	struct blame blame = blame_group(watch, group);
	int64_t queued_ns = blame.cause_ns[CAUSE_RUNQUEUE] + blame.cause_ns[CAUSE_THROTTLED];
	/* Where threads queue for the CPUs, each handover of a lock waits for one to run. */
	double queued = queued_threads(&watch->background, group->begin, group->end);
	bool is_known = blame.known_ns >= blame.ns / 2 || is_most_of_holds(&blame, queued_ns);
	/* The load is an average, and misses a burst. Many short holds of Heap_lock are one. */
	bool is_saturated = queued >= SATURATED_FROM_QUEUED ||
			    is_most_of_holds(&blame, blame.behind_own_ns) ||
			    (!is_known && group->waits.items[0]->kind == STALL_ALLOCATION);
	int64_t unknown_ns = is_known || is_saturated ? 0 : blame.ns - blame.known_ns;
	int64_t doing_ns = blame.known_ns - queued_ns - blame.idle_ns + unknown_ns;
	bool is_cleared = !is_bottleneck(group, &blame, queued) &&
			  (doing_ns < blame.ns / CLEARED_BELOW_SHARE ||
			   (doing_ns < watch->threshold_ns && doing_ns < blame.ns / 2));
	bool is_load = is_cleared && (group->is_open || blame.behind_own_ns > queued_ns / 2 ||
				      (is_saturated && blame.known_ns < blame.ns / 2));

	note_root(group, &blame);
	if (!group_was_reported(group) && group->waits.items[0]->kind != STALL_JNI_CRITICAL) {
		if (is_load || blame.idle_ns > blame.ns / 2 || waits_for_work(watch, group))
			group_release(watch, group);
		else if (is_cleared)
			give_to_host(groups, group, &blame);
	}
	vec_free(&blame.shares);
}

/* The group whose chain of holders is the longer tells the whole story. */
static void join_same_root(group_list *groups, struct group *group)
{
	vec_each(listed, groups) {
		struct group *other = *listed;

		if (other == group || !other->waits.count || other->root_lock != group->root_lock ||
		    !has_holder(other->waits.items[0]) || !groups_overlap(other, group))
			continue;
		if (other->chain_length > group->chain_length ||
		    (other->chain_length == group->chain_length && other->begin < group->begin))
			return groups_merge(other, group);
		groups_merge(group, other);
	}
}

void find_root_causes(struct stall_watch *watch, group_list *groups, const group_list *due)
{
	vec_each(group, due)
		if ((*group)->waits.count && (*group)->waits.items[0]->kind == STALL_ALLOCATION &&
		    !(*group)->is_open)
			check_for_jni(watch, groups, *group);
	vec_each(listed, due) {
		struct group *group = *listed;

		if (group->waits.count && has_holder(group->waits.items[0]))
			look_into_holders(watch, groups, group);
		else if (group->waits.count && group->waits.items[0]->kind == STALL_PINNED &&
			 !group_was_reported(group) && waits_for_work(watch, group))
			group_release(watch, group);
	}
	/* One that is not due yet may be about to be, and have the same cause. */
	vec_each(group, groups) {
		if (!(*group)->waits.count || (*group)->chain_length ||
		    (*group)->waits.items[0]->kind < STALL_MONITOR ||
		    !has_holder((*group)->waits.items[0]))
			continue;

		struct blame blame = blame_group(watch, *group);

		note_root(*group, &blame);
		vec_free(&blame.shares);
	}
	vec_each(group, due)
		if ((*group)->waits.count && (*group)->root_lock > LOCK_OF_JNI &&
		    has_holder((*group)->waits.items[0]))
			join_same_root(groups, *group);
}
