/*
 * Waits for one thing that overlap are a group. It is due once none has joined it for a moment and
 * none is still open, or else after a second. Then its root cause is looked for. Each wait is
 * counted once, in the group that it ends in.
 *
 * A wait that stays open is reported meanwhile: after a second, and again at twice the age.
 */
#include "analysis/kinds/stalls/groups.h"

#include "analysis/kinds/stalls/episode.h"
#include "analysis/kinds/stalls/roots.h"

/* A wait that is open at one round is known at the next. */
#define QUIET_NS (120 * NS_PER_MS)
#define LONGEST_GROUP_NS NS_PER_S
#define LARGEST_GROUP 8192
/* Waits that end this close to the JVM's exit were ended by it. */
#define DYING_NS (500 * NS_PER_MS)

void groups_add(struct stall_watch *watch, struct wait *wait, int64_t now)
{
	groups_add_to(&watch->groups, wait, now);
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

static bool has_open_wait(const struct stall_watch *watch, const struct group *group)
{
	if (watch->open_count)
		table_each(slot, &watch->waiters) {
			const struct wait *open = ((const struct waiter *)slot->value)->open;

			if (open && open->begin <= group->end && wait_key(open) == group->key)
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
		bool died = closing == CLOSE_AT_EXIT && group_was_reported(group) &&
			    now - group->end < DYING_NS;

		if (group->waits.count)
			report_stall(watch, group, died ? STALL_DIED : STALL_ENDED);
		group_release(watch, group);
	}
	vec_free(&due);
	groups_drop_empty(&watch->groups);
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

static double share_throttled(const struct stall_watch *watch, int64_t begin, int64_t end)
{
	return (double)periods_overlap(&watch->background.throttles, begin, end) /
	       (double)MAX(end - begin, 1);
}

/* A throttle is heard of once it is over, which may be after a wait that it held was announced. */
static void reconsider_queue(const struct stall_watch *watch, struct wait *wait)
{
	if (wait->was_reported || wait->kind != STALL_HOST || wait->cause != CAUSE_RUNQUEUE)
		return;

	double share = share_throttled(watch, wait->begin, wait->end);

	if (MAX(share, share_throttled(watch, wait->begin, wait->judged_until)) < 0.5)
		return;
	wait->cause = CAUSE_THROTTLED;
	wait->share = share;
	wait->queue = NULL;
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
		reconsider_queue(watch, wait);
		groups_add_to(&open, wait, now)->is_open = true;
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
	groups_drop_empty(&open);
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
		waiter->last = (__typeof__(waiter->last)){.began_as = wait->begin,
							  .begin = wait->begin,
							  .end = wait->end,
							  .lock = wait->lock,
							  .kind = wait->kind,
							  .heap_wait = wait->heap_wait};
		groups_add_to(&watch->groups, wait, now)->is_cut = true;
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
		group_release(watch, *group);
	groups_drop_empty(&watch->groups);
	vec_free(&watch->groups);
}
