/* --budget: what each JVM may lose before `stat` fails. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

enum budget_item {
	BUDGET_LONGEST,
	BUDGET_P99,
	BUDGET_LOST_NS,
	BUDGET_LOST_SHARE,
	BUDGET_ITEM_COUNT
};

struct budget {
	unsigned given; /* a bit for each item */
	double limits[BUDGET_ITEM_COUNT];
};

enum budget_outcome {
	BUDGET_KEPT,
	BUDGET_UNSEEN, /* nothing was over, but something may have been */
	BUDGET_OVER,
};

/* One "NAME=LIMIT". */
bool budget_parse(const char *text, struct budget *budget);
/* Unless it was kept, appends one line that says why, with no line end. */
enum budget_outcome budget_check(const struct budget *budget, const struct summary *summary,
				 size_t untraced_jvms, struct text *why);
