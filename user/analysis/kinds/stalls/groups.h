/* Which waits are one stall, and when that is reported. */
#pragma once

#include "analysis/kinds/stalls/group.h"

/* Takes over a wait that has ended. */
void groups_add(struct stall_watch *watch, struct wait *wait, int64_t now);
/* For a wait that is in a group, and has turned out to go on. */
void groups_extend(struct stall_watch *watch, struct wait *wait, int64_t end, int64_t now);

enum closing {
	CLOSE_WHAT_IS_DUE,
	CLOSE_FOR_LOSS, /* what is open cannot be followed any further */
	CLOSE_AT_END,
	CLOSE_AT_EXIT,
};

void groups_close(struct stall_watch *watch, int64_t now, enum closing closing);
/* The earliest instant of any wait that is yet to be reported. */
int64_t groups_horizon(const struct stall_watch *watch, int64_t now);
void groups_free(struct stall_watch *watch);
