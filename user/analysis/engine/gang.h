/* The threads that share an operation's work, such as a collector's workers. */
#pragma once

#include "analysis/engine/tracks.h"

struct gang {
	const struct tracks *tracks;
	int32_t leader;	    /* hands out the work, and waits for it */
	int64_t begin, end; /* of the operation */

	bool is_listed; /* that is done on first use */
	VEC(struct track *) workers;
};

/* From when, until its end, the span's thread only looked or waited for work. ONGOING: it did not.
 */
int64_t span_idle_from(const struct span *span);

bool gang_has(struct gang *gang, const struct track *track);
/*
 * The worker that last had work between `begin` and `*time`, which is moved back to that instant.
 * Those on the path already do not count. NULL if all were idle throughout.
 */
struct track *gang_last_busy(struct gang *gang, int64_t begin, int64_t *time);
void gang_free(struct gang *gang);
