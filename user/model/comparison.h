/* Two traces side by side. docs/usage.md says what counts as noise. */
#pragma once

#include "model/kind.h"

enum side {
	BEFORE,
	AFTER,
	SIDE_COUNT
};

enum change {
	CHANGE_NOISE,
	CHANGE_LOWER,
	CHANGE_HIGHER,
	CHANGE_UNJUDGED, /* it is a single sample, or one side has none */
};

struct measure {
	double values[SIDE_COUNT]; /* negative: there is none */
	enum change change;
};

#define COMPARED_PERCENTILES 3
extern const int compared_percentiles[COMPARED_PERCENTILES];

struct compared_kind {
	struct measure per_second, percentile_ns[COMPARED_PERCENTILES];
};

struct compared_problem {
	enum problem_kind kind;
	struct measure share;		  /* of the time */
	const char *subjects[SIDE_COUNT]; /* of the largest of its kind; may be NULL */
};

/* All JVMs of a side count together. */
struct side_facts {
	size_t jvms;
	int64_t duration_ns;
	bool from_log, is_incomplete;
};

struct comparison {
	struct side_facts sides[SIDE_COUNT];
	struct measure lost_share, longest_ns;
	struct compared_problem problems[PROBLEM_COUNT]; /* the largest difference first */
	size_t problem_count;
	struct compared_kind kinds[KIND_COUNT];
};
