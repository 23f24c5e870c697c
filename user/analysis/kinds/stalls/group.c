#include "analysis/kinds/stalls/group.h"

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

uint64_t wait_key(const struct wait *wait)
{
	if (wait->was_reported)
		return wait->reported_key;
	if (wait->kind == STALL_HOST)
		return table_key(wait->sleep.subject, wait->cause << 8 | wait->sleep.kind);
	if (wait->kind >= STALL_MONITOR && wait->kind != STALL_PINNED)
		return wait->lock;
	return wait->kind << 8 | (wait->heap_wait == HEAP_WAIT_COLLECTION);
}

bool groups_overlap(const struct group *a, const struct group *b)
{
	return a->begin <= b->end && b->begin <= a->end;
}

void groups_merge(struct group *into, struct group *from)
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

void groups_drop_empty(group_list *groups)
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

struct group *groups_join_alike(group_list *groups, struct group *group)
{
	vec_each(listed, groups) {
		struct group *other = *listed;

		if (other == group || !other->waits.count || other->key != group->key ||
		    !groups_overlap(other, group))
			continue;

		bool is_larger = other->waits.count >= group->waits.count;

		groups_merge(is_larger ? other : group, is_larger ? group : other);
		group = is_larger ? other : group;
	}
	return group;
}

struct group *groups_add_to(group_list *groups, struct wait *wait, int64_t now)
{
	struct group *group = xcalloc(1, sizeof(*group));

	*group = (struct group){.key = wait_key(wait),
				.begin = wait->begin,
				.end = wait->end,
				.first_arrival = now,
				.last_arrival = now};
	*vec_push(&group->waits) = wait;
	*vec_push(groups) = group;
	group = groups_join_alike(groups, group);
	groups_drop_empty(groups);
	return group;
}

void group_release(struct stall_watch *watch, struct group *group)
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

bool group_was_reported(const struct group *group)
{
	vec_each(wait, &group->waits)
		if ((*wait)->was_reported)
			return true;
	return false;
}
