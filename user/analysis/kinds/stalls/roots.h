/*
 * What its holders did can show that a group's cause lies elsewhere. It may become the host's, join
 * that of another lock, or turn out to be idleness or load.
 */
#pragma once

#include "analysis/kinds/stalls/group.h"

/* `due` are some of `groups`. Any of them may be left empty. */
void find_root_causes(struct stall_watch *watch, group_list *groups, const group_list *due);
