/*
 * The figures of one JVM's ordinary episodes. Each collection, and the first few others of each
 * second, get an event of their own. The rest of a storm is summed, in groups whose totals differ
 * by an eighth at most. Zero-initialise one, and set `out` and `jvm`.
 */
#pragma once

#include "base/table.h"
#include "base/vec.h"
#include "model/episode.h"
#include "model/event.h"

struct tally {
	struct event_sink *out;
	uint32_t jvm;

	int64_t second_ns; /* when the present one began */
	int singles;	   /* in it */

	int count; /* of those in the groups */
	int64_t first_ns, last_ns;
	struct table by_key;
	VEC(struct tally_group *) groups;
	struct arena arena, scratch;
};

/* Instants are on the trace clock. */
void tally_add(struct tally *tally, const struct episode *episode, int64_t begin_ns,
	       int64_t now_ns);
/* Hands on the sums of a second that is over. */
void tally_tick(struct tally *tally, int64_t now_ns);
void tally_flush(struct tally *tally, int64_t now_ns);
void tally_free(struct tally *tally);
