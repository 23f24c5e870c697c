/* What tracing takes of the kernel and of this process, and what to change where it is lacking. */
#pragma once

#include "model/jvm_info.h"

enum requirement_tier {
	TIER_SETTING, /* it can be looked up */
	TIER_LOADING, /* it takes a trial, which means something only if all before it is met */
	TIER_PROBING, /* a trial too, and one that is slow to undo */
	TIER_EXTRA,   /* without it, some JVMs or some answers are missing */
};

struct requirement {
	const char *name; /* one word, for JSON and metrics */
	enum requirement_tier tier;
	const char *summary; /* what holds when it is met */
	/* NULL if it is met. Else the cause and the cure in one line, until the next call. */
	const char *(*lack)(void);
};

extern const struct requirement requirements[];
extern const size_t requirement_count;

/* Why nothing can be traced here, if there is a reason. */
struct obstacle privileges_obstacle(enum requirement_tier up_to);
/* For a failure to `action`. The text lasts until the next call. */
struct obstacle privileges_cure(int error, const char *action);

/* Both return a negative errno after reporting it. */
int privileges_check(void); /* TIER_LOADING */
int privileges_explain(int error, const char *action);
