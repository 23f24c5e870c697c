/* What tracing takes of the kernel and of this process, and what to change where it is lacking. */
#pragma once

#include "base/util.h"

/* A tier is only tried if all before it are met. */
enum requirement_tier {
	TIER_LOADING, /* cheap to ask, and nothing works without */
	TIER_PROBING, /* takes a trial probe */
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

/* Why nothing can be traced here. `text` is NULL if there is no reason. */
struct obstacle {
	const char *name, *text;
};

struct obstacle privileges_obstacle(enum requirement_tier up_to);
/* For a failure to `action`. The text lasts until the next call. */
struct obstacle privileges_cure(int error, const char *action);

/* Both return a negative errno after reporting it. */
int privileges_check(void); /* TIER_LOADING */
int privileges_explain(int error, const char *action);
