/* What --since and --until take. */
#pragma once

#include "base/util.h"

enum moment_kind {
	MOMENT_NONE,
	MOMENT_AFTER_START,
	MOMENT_BEFORE_END,
	MOMENT_TIME_OF_DAY, /* local */
	MOMENT_DATED,
};

struct moment {
	enum moment_kind kind;
	int64_t ns; /* from the start, the end, midnight or the epoch */
};

/* On the wall clock, where a source has dates. */
struct period {
	int64_t from_ns, until_ns;
};

bool moment_parse(const char *text, struct moment *moment);

static inline bool moment_needs_dates(struct moment moment)
{
	return moment.kind >= MOMENT_TIME_OF_DAY;
}

/*
 * What the two mean in a source that covers `whole`; it may lie outside that. A time of day is the
 * latest one in the source, or else the nearest; but in `until` it is the first after `since`.
 */
struct period moments_resolve(struct moment since, struct moment until, struct period whole);
