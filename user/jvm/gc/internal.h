/* What the files of this folder share. */
#pragma once

#include "jvm/gc/collector.h"
#include "jvm/gc/search.h"

/* A search takes thousands of reads. */
#define MAX_SEARCHES 2

/* One of G1's arrays of seconds, with a slot for each worker. */
struct g1_timer {
	uint64_t seconds;
	uint32_t slots;
	uint8_t row; /* of the table in g1_timers.c */
};

struct collector {
	struct jvm *jvm;
	struct collector_layout layout;
	uint64_t heap; /* the CollectedHeap */

	/* Timers are looked for after a collection, since some do not exist before the first. */
	int searches[MANAGER_COUNT];
	VEC(struct g1_timer) g1_timers;
	uint64_t phase_lists[MANAGER_COUNT];
	uint64_t z_live[MANAGER_COUNT]; /* of each generation */

	struct table rows_by_pc; /* for worker_stacks.c */
};

/* managers.c */
void managers_find(struct collector *collector);
/* A collection's number is in the manager's other GCStatInfo from its start until its end. */
bool manager_is_at_rest_after(const struct collector *collector, enum manager manager,
			      uint64_t number);

/* g1_timers.c */
bool g1_timers_find(struct collector *collector);
bool g1_timers_read(const struct collector *collector, struct phase_times *times);

/* phase_list.c */
bool phase_list_find(struct collector *collector, enum manager manager);
bool phase_list_read(const struct collector *collector, enum manager manager,
		     struct phase_times *times);
