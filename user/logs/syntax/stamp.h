/* What stands before a log line's message: decorators, JDK 8's stamps, a log collector's prefix. */
#pragma once

#include "model/cause.h"

/* Each time may be NS_UNKNOWN. */
struct log_stamp {
	int64_t wall_ns;
	int64_t uptime_ns;
	/* CLOCK_MONOTONIC or the uptime: alone, the two decorators look alike. */
	int64_t nanos;
	/* 0: not known. With only `id`, that may be either the TID or the PID. */
	int32_t pid, id;
	bool exact_uptime; /* to the nanosecond, not the millisecond */
	bool relayed;	   /* the date is a collector's, and later than the line's own */
};

#define LOG_STAMP_NONE \
	((struct log_stamp){.wall_ns = NS_UNKNOWN, .uptime_ns = NS_UNKNOWN, .nanos = NS_UNKNOWN})

/* The last minute that was read: most dates share it. Zero-initialise one to start. */
struct date_cache {
	char text[sizeof("2000-01-01T00:00") - 1];
	int64_t seconds;
	/* The local zone, in seconds east of UTC, in the last quarter of an hour that needed it. */
	int64_t quarter;
	long zone;
};

/* ISO 8601, with or without a fraction and a zone. Moves past it. */
bool take_date(const char **cursor, struct date_cache *cache, int64_t *wall_ns);
/* The same, but in the local zone. */
bool take_local_date(const char **cursor, struct date_cache *cache, int64_t *wall_ns);
/* Adds what stands between the two to a stamp that starts as LOG_STAMP_NONE. */
void log_stamp_parse(const char *line, const char *message, struct date_cache *cache,
		     struct log_stamp *stamp);
/* The same if that is just "[123ns] ", as it often is on a trace-level log's millions of lines. */
bool log_stamp_parse_nanos(const char *line, const char *message, struct log_stamp *stamp);

/* On the finest clock that it has. */
static inline int64_t log_stamp_time(const struct log_stamp *stamp)
{
	if (stamp->nanos != NS_UNKNOWN)
		return stamp->nanos;
	return stamp->uptime_ns != NS_UNKNOWN ? stamp->uptime_ns : stamp->wall_ns;
}

/* Since the JVM's start, or perhaps since the host's; NS_UNKNOWN without either. */
static inline int64_t log_stamp_uptime(const struct log_stamp *stamp)
{
	return stamp->uptime_ns != NS_UNKNOWN ? stamp->uptime_ns : stamp->nanos;
}

static inline bool log_stamp_has_own_date(const struct log_stamp *stamp)
{
	return stamp->wall_ns != NS_UNKNOWN && !stamp->relayed;
}

/* The date of the JVM's start, or NS_UNKNOWN. */
static inline int64_t log_stamp_origin(const struct log_stamp *stamp)
{
	return log_stamp_has_own_date(stamp) && log_stamp_uptime(stamp) != NS_UNKNOWN
		       ? stamp->wall_ns - log_stamp_uptime(stamp)
		       : NS_UNKNOWN;
}

/* How much later `a` is than `b`, by a clock of the JVM's that both have; false without one. */
static inline bool log_stamp_lead(const struct log_stamp *a, const struct log_stamp *b,
				  int64_t *lead_ns)
{
	if (log_stamp_has_own_date(a) && log_stamp_has_own_date(b))
		*lead_ns = a->wall_ns - b->wall_ns;
	else if (log_stamp_uptime(a) != NS_UNKNOWN && log_stamp_uptime(b) != NS_UNKNOWN)
		*lead_ns = log_stamp_uptime(a) - log_stamp_uptime(b);
	else
		return false;
	return true;
}

/* No time goes below 0. */
static inline void log_stamp_shift(struct log_stamp *stamp, int64_t by_ns)
{
	int64_t *const times[] = {&stamp->wall_ns, &stamp->uptime_ns, &stamp->nanos};

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		if (*times[i] != NS_UNKNOWN)
			*times[i] = MAX(*times[i] + by_ns, 0);
	}
}

static inline bool log_stamp_has_time(const struct log_stamp *stamp)
{
	_Static_assert(NS_UNKNOWN == -1, "only then do all bits tell");
	return (stamp->wall_ns & stamp->uptime_ns & stamp->nanos) != NS_UNKNOWN;
}

/* Which clocks it has. The times of two stamps compare only if these are equal. */
static inline unsigned log_stamp_clocks(const struct log_stamp *stamp)
{
	return (stamp->wall_ns != NS_UNKNOWN) | (stamp->uptime_ns != NS_UNKNOWN) << 1 |
	       (stamp->nanos != NS_UNKNOWN) << 2;
}
