/* From a group of waits to an episode. */
#pragma once

#include "analysis/kinds/stalls/chains.h"

enum stall_state {
	STALL_ENDED,
	STALL_OPEN,
	STALL_CUT_OFF, /* by the end of the trace */
	STALL_DIED,
};

/* One in the making. */
struct draft {
	struct stall_watch *watch;
	const struct group *group;
	const struct wait *first, *longest;
	bool is_unfinished;
	struct blame blame;
	struct holdup holdup;
	struct episode episode;
};

/* Returns whether it was worth reporting. */
bool report_stall(struct stall_watch *watch, const struct group *group, enum stall_state state);
/* verdicts.c: the verdicts, the path, the holders and the subject. */
void judge_stall(struct draft *draft);
/* lanes.c */
void draw_stall(struct draft *draft);
