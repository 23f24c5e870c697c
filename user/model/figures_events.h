/* Ordinary episodes without their evidence, as a flight recorder keeps them. Part of event.h. */
#pragma once

#include "model/episode.h"

#define MOST_EPISODES_IN_FIGURES 4096

/* Recordings hold these values: append only. */
enum episode_time {
	TIME_TOTAL,
	TIME_REACH,
	TIME_CLEANUP,
	TIME_AT,
	TIME_LEAVE,
	TIME_REQUEST,
	TIME_DELAY,
	TIME_WORK,
	TIME_HELD,
	TIME_LOST,
	TIME_LONGEST,
	TIME_RESUME,		  /* of the slowest thread */
	TIME_OF_FIRST_CAUSE = 16, /* then the delay of each enum cause */
	TIME_COUNT = TIME_OF_FIRST_CAUSE + CAUSE_COUNT
};

struct summed_time {
	uint8_t which;
	int64_t ns;
};

/* One episode, or several that are alike in all but their times, and nearly so in their totals. */
struct figures {
	uint8_t kind;
	int32_t count;
	const char *operation;
	const struct summed_time *times; /* those that are known */
	size_t time_count;

	struct requester requester;
	struct collection gc;
};

/* They began from `first_ns` to `last_ns`, in no known order. */
struct event_figures {
	int64_t first_ns, last_ns;
	const struct figures *groups;
	size_t group_count;
};
