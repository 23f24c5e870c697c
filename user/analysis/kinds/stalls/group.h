/* Groups of waits, and lists of them. */
#pragma once

#include "analysis/kinds/stalls/watch.h"

void wait_free(struct wait *wait);
uint64_t wait_key(const struct wait *wait);
bool groups_overlap(const struct group *a, const struct group *b);
/* Leaves `from` empty. */
void groups_merge(struct group *into, struct group *from);
void groups_drop_empty(group_list *groups);
/* Merges it with those that it overlaps and has the key of, and returns what is left of them. */
struct group *groups_join_alike(group_list *groups, struct group *group);
struct group *groups_add_to(group_list *groups, struct wait *wait, int64_t now);
void group_release(struct stall_watch *watch, struct group *group);
bool group_was_reported(const struct group *group);
