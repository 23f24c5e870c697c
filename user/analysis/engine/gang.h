/* The threads that share an operation's work, such as a collector's workers. */
#pragma once

#include "analysis/engine/tracks.h"

/* The one that was last asked about. Zero-initialise it, and keep it for one walk. */
struct gang {
	const char *name; /* of one of them */
	VEC(struct track *) workers;
};

/* From when until its end the span's thread only looked or waited for work; else ONGOING. */
int64_t span_idle_from(const struct span *span);

/*
 * The worker in the gang of `idle` that last had work between `begin` and `*time`, which is moved
 * back to that instant. Those on the path already do not count. NULL if all were idle throughout.
 */
struct track *gang_last_busy(struct gang *gang, const struct tracks *tracks,
			     const struct track *idle, int64_t begin, int64_t *time);
void gang_free(struct gang *gang);
