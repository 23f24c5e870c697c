/* Which thread each instant of an episode belongs to. */
#pragma once

#include "analysis/engine/open_episode.h"

struct critical_path {
	/* Phase i lasts from starts[i] to starts[i + 1]. */
	int64_t starts[PHASE_COUNT + 1];
	/* Until when `leave` kept a thread from running. */
	int64_t all_resumed;
	piece_list pieces; /* in order, from the request to the last resume */
};

/* `now` ends an episode that is still open, and the wait for threads to resume. Fills in the
 * parties. */
void critical_path_find(struct critical_path *path, const struct evidence *evidence,
			struct open_episode *episode, int64_t now);
