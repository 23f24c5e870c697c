/*
 * Waits for one thing that overlap are a group. It is due once none has joined it for a moment and
 * none is still open, or else after a second. Then a lock's holders are looked into, which can show
 * that the cause lies elsewhere: the group may become the host's, join that of another lock, or
 * turn out to be idleness or load. Each wait is counted once, in the group that it ends in.
 *
 * A wait that stays open is reported meanwhile: after a second, and again at twice the age.
 */
#include "analysis/kinds/stalls/groups.h"

#include "analysis/kinds/stalls/episode.h"

/* A wait that is open at one round is known at the next. */
#define QUIET_NS (120 * NS_PER_MS)
#define LONGEST_GROUP_NS NS_PER_S
#define LARGEST_GROUP 8192
/* A holder's own doing is cleared below this part of a wait. */
#define CLEARED_BELOW_SHARE 5
/* Waits that end this close to the JVM's exit were ended by it. */
#define DYING_NS (500 * NS_PER_MS)

void wait_free(struct wait *wait)
{
	if (!wait)
		return;
	free(wait->name);
	free(wait->virtual_thread);
	free(wait->subject);
	free((char *)wait->sleep.subject);
	arena_free(&wait->arena);
	free(wait);
}

static uint64_t key_of(const struct wait *wait)
{
	if (wait->was_reported)
		return wait->reported_key;
	if (wait->kind == STALL_HOST)
		return table_key(wait->sleep.subject, wait->cause << 8 | wait->sleep.kind);
	if (wait->kind >= STALL_MONITOR && wait->kind != STALL_PINNED)
		return wait->lock;
	return wait->kind << 8 | (wait->heap_wait == HEAP_WAIT_COLLECTION);
}

static bool groups_overlap(const struct group *a, const struct group *b)
{
	return a->begin <= b->end && b->begin <= a->end;
}

/* Leaves `from` empty. */
static void merge(struct group *into, struct group *from)
{
	vec_each(wait, &from->waits)
		*vec_push(&into->waits) = *wait;
	into->begin = MIN(into->begin, from->begin);
	into->end = MAX(into->end, from->end);
	into->first_arrival = MIN(into->first_arrival, from->first_arrival);
	into->last_arrival = MAX(into->last_arrival, from->last_arrival);
	into->is_cut |= from->is_cut;
	from->waits.count = 0;
}

static void drop_empty(group_list *groups)
{
	size_t kept = 0;

	vec_each(group, groups) {
		if ((*group)->waits.count) {
			groups->items[kept++] = *group;
		} else {
			vec_free(&(*group)->waits);
			free(*group);
		}
	}
	groups->count = kept;
}

/* Merges it with those that it overlaps and has the key of, and returns what is left of them. */
static struct group *join_alike(group_list *groups, struct group *group)
{
	vec_each(listed, groups) {
		struct group *other = *listed;

		if (other == group || !other->waits.count || other->key != group->key ||
		    !groups_overlap(other, group))
			continue;

		bool is_larger = other->waits.count >= group->waits.count;

		merge(is_larger ? other : group, is_larger ? group : other);
		group = is_larger ? other : group;
	}
	return group;
}

static struct group *add_to(group_list *groups, struct wait *wait, int64_t now)
{
	struct group *group = xcalloc(1, sizeof(*group));

	*group = (struct group){.key = key_of(wait),
				.begin = wait->begin,
				.end = wait->end,
				.first_arrival = now,
				.last_arrival = now};
	*vec_push(&group->waits) = wait;
	*vec_push(groups) = group;
	group = join_alike(groups, group);
	drop_empty(groups);
	return group;
}

void groups_add(struct stall_watch *watch, struct wait *wait, int64_t now)
{
	add_to(&watch->groups, wait, now);
}

void groups_extend(struct stall_watch *watch, struct wait *wait, int64_t end, int64_t now)
{
	wait->end = MAX(wait->end, end);
	vec_each(group, &watch->groups)
		vec_each(member, &(*group)->waits)
			if (*member == wait) {
				(*group)->end = MAX((*group)->end, end);
				(*group)->last_arrival = now;
				return;
			}
}

static void release_waits(struct stall_watch *watch, struct group *group)
{
	vec_each(wait, &group->waits) {
		struct waiter *waiter = table_get(&watch->waiters, (*wait)->tid);

		if (waiter && waiter->last.pending == *wait)
			waiter->last.pending = NULL;
		if (!group->is_open)
			wait_free(*wait);
	}
	group->waits.count = 0;
}

static bool was_reported(const struct group *group)
{
	vec_each(wait, &group->waits)
		if ((*wait)->was_reported)
			return true;
	return false;
}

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
	group->key = key_of(group->waits.items[0]);
	join_alike(groups, group);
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
	group->key = key_of(group->waits.items[0]);
	join_alike(groups, group);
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

static void look_into_holders(struct stall_watch *watch, group_list *groups, struct group *group)
{
	struct blame blame = blame_group(watch, group);
	int64_t queued_ns = blame.cause_ns[CAUSE_RUNQUEUE] + blame.cause_ns[CAUSE_THROTTLED];
	int64_t unknown_ns = blame.known_ns < blame.ns / 2 ? blame.ns - blame.known_ns : 0;
	int64_t doing_ns = blame.known_ns - queued_ns - blame.idle_ns + unknown_ns;
	bool is_cleared = doing_ns < blame.ns / CLEARED_BELOW_SHARE ||
			  (doing_ns < watch->threshold_ns && doing_ns < blame.ns / 2);
	bool is_load = is_cleared && (group->is_open || blame.behind_own_ns > queued_ns / 2);

	note_root(group, &blame);
	if (!was_reported(group) && group->waits.items[0]->kind != STALL_JNI_CRITICAL) {
		if (is_load || blame.idle_ns > blame.ns / 2 || waits_for_work(watch, group))
			release_waits(watch, group);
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
			return merge(other, group);
		merge(group, other);
	}
}

static bool has_open_wait(const struct stall_watch *watch, const struct group *group)
{
	if (watch->open_count)
		table_each(slot, &watch->waiters) {
			const struct wait *open = ((const struct waiter *)slot->value)->open;

			if (open && open->begin <= group->end && key_of(open) == group->key)
				return true;
		}
	return false;
}

static bool is_due(const struct stall_watch *watch, const struct group *group, int64_t now)
{
	if (group->waits.count >= LARGEST_GROUP || now - group->first_arrival >= LONGEST_GROUP_NS)
		return true;
	return now - group->last_arrival >= QUIET_NS + MIN(watch->threshold_ns, LONGEST_GROUP_NS) &&
	       !has_open_wait(watch, group);
}

/* `due` are some of `groups`. Any of them may be left empty. */
static void find_root_causes(struct stall_watch *watch, group_list *groups, const group_list *due)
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
			 !was_reported(group) && waits_for_work(watch, group))
			release_waits(watch, group);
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

static void close_ended(struct stall_watch *watch, int64_t now, enum closing closing)
{
	group_list due = {0};

	vec_each(group, &watch->groups)
		if (closing != CLOSE_WHAT_IS_DUE || is_due(watch, *group, now))
			*vec_push(&due) = *group;
	if (!due.count)
		return;
	find_root_causes(watch, &watch->groups, &due);
	vec_each(listed, &due) {
		struct group *group = *listed;
		bool died = closing == CLOSE_AT_EXIT && was_reported(group) &&
			    now - group->end < DYING_NS;

		if (group->waits.count)
			report_stall(watch, group, died ? STALL_DIED : STALL_ENDED);
		release_waits(watch, group);
	}
	vec_free(&due);
	drop_empty(&watch->groups);
}

/* While others get the lock, a thread that does not is starved, but the JVM is not stuck. */
static bool is_report_due(struct stall_watch *watch, struct wait *wait, int64_t now)
{
	const struct lock *lock = table_get(&watch->locks, wait->lock);

	if (now < wait->next_report)
		return false;
	if (!wait->was_reported && wait->kind != STALL_HOST && lock)
		wait->next_report = MAX(wait->next_report, lock->last_served + STUCK_NS);
	return now >= wait->next_report;
}

static void report_open(struct stall_watch *watch, int64_t now, bool is_last)
{
	group_list open = {0};
	bool any_due = is_last;

	table_each(slot, &watch->waiters) {
		struct wait *wait = ((struct waiter *)slot->value)->open;

		any_due |= wait && is_report_due(watch, wait, now);
	}
	table_each(slot, &watch->waiters) {
		struct wait *wait = ((struct waiter *)slot->value)->open;

		if (!wait || !any_due)
			continue;
		wait->end = MAX(now, wait->begin);
		add_to(&open, wait, now)->is_open = true;
	}
	find_root_causes(watch, &open, &open);
	vec_each(listed, &open) {
		struct group *group = *listed;
		bool is_due = is_last;

		vec_each(wait, &group->waits)
			is_due |= now >= (*wait)->next_report;
		if (is_due && group->waits.count &&
		    report_stall(watch, group, is_last ? STALL_CUT_OFF : STALL_OPEN))
			vec_each(wait, &group->waits) {
				(*wait)->was_reported = true;
				(*wait)->reported_key = group->key;
				(*wait)->next_report = now + MAX(now - group->begin, STUCK_NS);
			}
		group->waits.count = 0;
	}
	drop_empty(&open);
	vec_free(&open);
	table_each(slot, &watch->waiters) {
		struct wait *wait = ((struct waiter *)slot->value)->open;

		if (wait && now >= wait->next_report)
			wait->next_report = wait->begin + MAX(2 * (now - wait->begin), STUCK_NS);
	}
}

/* Those that were reported as open must not stay so for good. */
static void cut_open(struct stall_watch *watch, int64_t now)
{
	table_each(slot, &watch->waiters) {
		struct waiter *waiter = slot->value;
		struct wait *wait = waiter->open;

		waiter->open = NULL;
		if (!wait || !wait->was_reported) {
			wait_free(wait);
			continue;
		}
		wait->end = MAX(now, wait->begin);
		waiter->last = (__typeof__(waiter->last)){wait->begin, wait->begin, wait->end,
							  wait->lock,  wait->kind,  NULL};
		add_to(&watch->groups, wait, now)->is_cut = true;
	}
	watch->open_count = 0;
}

void groups_close(struct stall_watch *watch, int64_t now, enum closing closing)
{
	if (closing == CLOSE_FOR_LOSS || closing == CLOSE_AT_EXIT)
		cut_open(watch, now);
	if (closing != CLOSE_FOR_LOSS)
		close_ended(watch, now, closing);
	if (watch->open_count)
		report_open(watch, now, closing == CLOSE_AT_END);
}

int64_t groups_horizon(const struct stall_watch *watch, int64_t now)
{
	vec_each(group, &watch->groups)
		now = MIN(now, (*group)->begin);
	table_each(slot, &watch->waiters) {
		const struct wait *open = ((const struct waiter *)slot->value)->open;

		now = open ? MIN(now, open->begin) : now;
	}
	return now;
}

void groups_free(struct stall_watch *watch)
{
	vec_each(group, &watch->groups)
		release_waits(watch, *group);
	drop_empty(&watch->groups);
	vec_free(&watch->groups);
}
