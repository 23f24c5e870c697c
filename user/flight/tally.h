/*
 * Sums a storm of one JVM's ordinary episodes, a second at a time, in groups whose totals differ by
 * an eighth at most. Zero-initialise one, and set `out` and `jvm`.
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
	int passed_over;   /* in it */

	int count; /* of those in the groups */
	int64_t first_ns, last_ns;
	struct table by_key;
	VEC(struct tally_group *) groups;
	struct arena arena;
};

/*
 * False for one that is to have figures of its own: a collection, or one of the first few others of
 * its second. Instants are on the trace clock.
 */
bool tally_take(struct tally *tally, const struct episode *episode, int64_t begin_ns,
		int64_t now_ns);
/* Hands on the sums of a second that is over. */
void tally_tick(struct tally *tally, int64_t now_ns);
void tally_flush(struct tally *tally, int64_t now_ns);
void tally_free(struct tally *tally);
