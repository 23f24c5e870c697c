/*
 * Which thread each instant of a rendezvous belongs to. Its runner asks threads to stop, waits for
 * the last of them, runs the operation, and lets them go.
 */
#pragma once

#include "analysis/engine/open_episode.h"

struct critical_path {
	/* Phase i lasts from starts[i] to starts[i + 1]. */
	int64_t starts[PHASE_COUNT + 1];
	/* From when, and until when, a thread that was to run Java code could not. */
	int64_t first_held, all_resumed;
	piece_list pieces; /* in order, from the request to the last resume */
};

/* How the kinds of rendezvous differ. */
struct rendezvous {
	/* When a thread that has polled was done with; 0 where its poll does not settle that. */
	int64_t (*arrival_by_poll)(const struct evidence *evidence, const struct party *party,
				   int64_t synced);
	/* Whether a thread that polled only seemed to be awaited. May be NULL. */
	bool (*was_never_awaited)(const struct evidence *evidence,
				  const struct open_episode *episode, const struct party *party);
	/*
	 * Where there is no such stamp: the runner's wait cannot have ended before this. May be
	 * NULL.
	 */
	int64_t (*earliest_sync)(const struct track *runner, const struct open_episode *episode);
};

/* `now` ends one that is still open, and the wait for threads to resume. Fills in the parties. */
void critical_path_find(struct critical_path *path, const struct evidence *evidence,
			const struct rendezvous *rendezvous, struct open_episode *episode,
			int64_t now);
