/* What went on around the waits. Each part keeps a bounded past. Zero-initialise it to start. */
#pragma once

#include "base/vec.h"
#include "model/event.h"
#include "model/verdict.h"

/* Intervals in order, of which none overlaps another. */
struct period {
	int64_t begin, end;
	int64_t sum_before; /* of the lengths of all earlier ones */
};

typedef VEC(struct period) period_list;

struct load_at {
	int64_t time;
	struct event_load load;
};

struct sighting {
	int32_t tid;
	int64_t time;
	const struct frame *frames;
	size_t depth;
	struct arena arena;
};

/* Reclaims for one reason, each soon after the one before. */
struct shortage {
	int64_t begin, end;
	enum reclaim_reason reason;
	const char *cgroup;
};

struct background {
	period_list pauses, stops, throttles;
	int64_t pause_began; /* 0: none is open */
	bool was_cut_short;  /* the last one, by background_resumed() */
	struct quota quota;  /* of the last throttle */
	VEC(struct shortage) shortages;
	VEC(struct load_at) loads;
	VEC(struct sighting) sightings;
};

void background_event(struct background *background, const struct event *event);
/* The open pause has held no thread since `time`. */
void background_resumed(struct background *background, int64_t time);
void background_free(struct background *background);

void periods_add(period_list *periods, int64_t begin, int64_t end);
int64_t periods_overlap(const period_list *periods, int64_t begin, int64_t end);
int64_t time_outside_pauses(const struct background *background, int64_t begin, int64_t end,
			    bool stops_too);

/* How many application threads were running or held up, on average; 0: not known. */
double working_threads(const struct background *background, int64_t begin, int64_t end);
/* How many were queued behind their own JVM around that time, on average. */
double queued_threads(const struct background *background, int64_t begin, int64_t end);
/* The part of the time for which the collector wanted a CPU that others, or a quota, denied it. */
double collector_deprivation(const struct background *background, int64_t begin, int64_t end);

/* The last that overlaps the interval, or NULL. */
const struct shortage *last_shortage(const struct background *background, int64_t begin,
				     int64_t end);
/* The one that had the JVM's memory cgroup at its limit at that time, or NULL. */
const struct shortage *cgroup_shortage_at(const struct background *background, int64_t time);

/* Of the thread's sightings in the interval, one in the method that most are in; or NULL. */
const struct sighting *typical_sighting(const struct background *background, int32_t tid,
					int64_t begin, int64_t end);
/* Drops those from before `time`, but for each thread's last one if it `is_needed`. */
void forget_sightings(struct background *background, int64_t time,
		      bool (*is_needed)(void *context, int32_t tid), void *context);
