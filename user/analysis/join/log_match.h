/* Whether a line of a JVM's log and a traced safepoint are the same safepoint. */
#pragma once

#include "analysis/join/held.h"

enum log_match {
	MATCH_NONE,
	MATCH_DIFFERS,	/* the line was written as that safepoint ended, but has other figures */
	MATCH_POSSIBLE, /* nothing speaks against it, but a neighbour might fit as well */
	MATCH_CHAINED,	/* its distance from the safepoint before is right too */
	MATCH_PINNED,	/* not that, but its stamp fits no other */
};

/* `traced` is complete. `previous_end_ns` is that of the last one that was traced before it. */
enum log_match log_match(const struct event_logged *line, const struct episode *traced,
			 int64_t previous_end_ns);
/* Whether, by its stamp, the line is of a safepoint before that one, or after it. */
bool log_line_precedes(const struct event_logged *line, const struct episode *traced);
bool log_line_follows(const struct event_logged *line, const struct episode *traced);
/* How much longer it is by the line, up to the most that a rounded line may be off. */
int64_t log_excess(const struct event_logged *line, const struct episode *traced);
