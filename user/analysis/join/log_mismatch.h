/* Where a JVM's log and the probes disagree. */
#pragma once

#include "model/event.h"
#include "model/sink.h"

struct log_tally {
	const struct jvm_info *jvm;
	struct sink *sink;
	const char *path;
	int64_t traced, lines, joined, differing;
	/* Between two safepoints that were joined: outside them, one side may just have ended. */
	int64_t not_logged, not_traced;
	/* How many of each have a known reason. */
	int64_t not_logged_excused, not_traced_excused;
	int64_t reported; /* disagreements, in findings so far */
};

/* Counts it, and reports the first few. */
void log_mismatch_figures(struct log_tally *tally, const struct event_logged *line,
			  const struct episode *traced);
/* Reports the disagreements that no finding has covered yet. */
void log_mismatch_summary(struct log_tally *tally);
