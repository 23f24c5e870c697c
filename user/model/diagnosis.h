/* What one JVM lost, and to what. Every view shows it first. docs/diagnosis.md has the rules. */
#pragma once

#include "model/episode.h"
#include "model/finding.h"

/* A log may be an excerpt of a few lines, and a share of less than this says nothing. */
#define SHORTEST_LOG_NS (10 * NS_PER_S)

/* The first that fits counts. */
enum health {
	HEALTH_STUCK,
	HEALTH_PROBLEM,
	HEALTH_UNKNOWN,
	HEALTH_GOOD,
	HEALTH_COUNT
};

extern const char *const health_names[HEALTH_COUNT];

enum live_data {
	LIVE_DATA_UNKNOWN,
	LIVE_DATA_STEADY,
	LIVE_DATA_GROWING,
};

/* What collections left in the heap. Any size may be NS_UNKNOWN. */
struct heap_use {
	int64_t first_live_bytes;
	int64_t live_bytes, max_bytes; /* when it was last full */
	enum live_data trend;
};

/* What the kernel counted for the JVM's cgroup. */
struct throttling {
	int64_t ns; /* summed over CPUs; NS_UNKNOWN without a quota */
	struct quota quota;
	int64_t throttled_periods, periods; /* where the quota has a cgroup */
};

struct problem {
	enum problem_kind kind;
	int64_t ns; /* what its cure would give back */
	int64_t count, longest_ns;
	const char *subject; /* may be NULL */
	/* Its evidence. Each may be NULL. */
	const struct episode *worst;
	const struct verdict *verdict; /* of that episode */
	const struct finding *finding;
};

struct diagnosis {
	const struct jvm_info *jvm;
	enum health state;
	int64_t duration_ns; /* NS_UNKNOWN from a log without times */
	int64_t lost_ns;
	int64_t queued_ns; /* NS_UNKNOWN: not measured */
	int64_t pauses, collections;

	int64_t longest_ns;
	bool longest_is_pause, longest_has_begin;
	int64_t longest_begin_ns;
	int64_t start_wall_ns; /* of the trace, from which that counts; may be NS_UNKNOWN */

	const struct episode *stuck; /* why it is stuck */
	bool unconfirmed;	     /* no probe fired, and its own count does not vouch for that */
	bool lacks_stalls, lacks_threads; /* stalls were to be traced: none were, or not in all */
	int64_t lost_events;

	const struct problem *problems; /* the largest first */
	size_t problem_count;
	struct heap_use heap;
	struct throttling throttling;
};

/* For sorting: negative if `a` is the worse. */
int diagnosis_compare(const struct diagnosis *a, const struct diagnosis *b);
/* Whether it may have lost time unseen. */
bool diagnosis_has_blind_spot(const struct diagnosis *diagnosis);
/* From 0 to 1; 0 where the duration is not known. */
double diagnosis_lost_share(const struct diagnosis *diagnosis);
