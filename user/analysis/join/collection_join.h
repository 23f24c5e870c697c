/* Joins the traced collections of one JVM to the lines of a GC log that has no safepoints. */
#pragma once

#include "analysis/join/held.h"
#include "analysis/join/log_mismatch.h"

/* Zero-initialise one, and set the tally's JVM, sink and path. */
struct collection_join {
	struct log_tally tally;
	struct held_queue lines, safepoints;
	int64_t now_ns;
};

/* Instants are since the trace's start, except in a line, which `start_ns` converts. */
void collection_join_line(struct collection_join *join, const struct event_logged *line,
			  int64_t start_ns);
/* Takes every safepoint that has ended, so that they stay in order. */
void collection_join_traced(struct collection_join *join, const struct episode *safepoint);
void collection_join_tick(struct collection_join *join, int64_t now_ns);
/* Passes on all that is held. */
void collection_join_finish(struct collection_join *join);
void collection_join_free(struct collection_join *join);
