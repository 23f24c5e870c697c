#include "analysis/join/log_match.h"

#include <stdlib.h>

/* The VM thread stamps its line at once, unless it loses its CPU in between. */
#define LATEST_NS NS_PER_S
/* Up to JDK 12 the JVM keeps no stamps that the probes could copy, so each side takes its own. */
#define STAMP_ERROR_NS (100 * NS_PER_US)

/* Only lines with a time since the last safepoint are to the nanosecond. */
static int64_t tolerance_ns(const struct event_logged *line)
{
	return line->since_last_ns == NS_UNKNOWN ? STAMP_ERROR_NS : 0;
}

bool log_line_precedes(const struct event_logged *line, const struct episode *traced)
{
	return line->latest_ns < end_of(traced) - tolerance_ns(line);
}

bool log_line_follows(const struct event_logged *line, const struct episode *traced)
{
	return line->earliest_ns != BEFORE_ALL_NS &&
	       line->earliest_ns - line->total_ns >= end_of(traced) + tolerance_ns(line);
}

int64_t log_excess(const struct event_logged *line, const struct episode *traced)
{
	return MIN(MAX(line->total_ns - traced->total_ns, -STAMP_ERROR_NS), STAMP_ERROR_NS);
}

static bool agree(int64_t logged_ns, int64_t traced_ns, int64_t tolerance)
{
	return logged_ns == NS_UNKNOWN || traced_ns == NS_UNKNOWN ||
	       llabs(logged_ns - traced_ns) <= tolerance;
}

static bool figures_agree(const struct event_logged *line, const struct episode *traced)
{
	return agree(line->total_ns, traced->total_ns, tolerance_ns(line)) &&
	       agree(line->reach_ns, traced->reach_ns, tolerance_ns(line)) &&
	       agree(line->cleanup_ns, traced->cleanup_ns, 0) &&
	       agree(line->leave_ns, traced->leave_ns, 0) &&
	       (!line->operation || !traced->operation || tolerance_ns(line) ||
		same_text(line->operation, traced->operation));
}

enum log_match log_match(const struct event_logged *line, const struct episode *traced,
			 int64_t previous_end_ns)
{
	if (log_line_precedes(line, traced) || line->earliest_ns > end_of(traced) + LATEST_NS)
		return MATCH_NONE;

	bool exact = line->since_last_ns != NS_UNKNOWN, dated = line->earliest_ns != BEFORE_ALL_NS;
	bool chained = exact && traced->begin_ns - line->since_last_ns == previous_end_ns;

	/* A stamp that is coarser than the safepoint is long may be a neighbour's. */
	bool pinned = dated &&
		      line->latest_ns - line->earliest_ns + tolerance_ns(line) < traced->total_ns &&
		      line->latest_ns - line->total_ns < end_of(traced);

	if (!figures_agree(line, traced))
		return chained || pinned ? MATCH_DIFFERS : MATCH_NONE;
	if (chained)
		return MATCH_CHAINED;
	if (pinned && exact)
		return MATCH_PINNED;
	/* It would follow a safepoint that ended before one that is known to lie in between. */
	if (exact && traced->begin_ns - line->since_last_ns < previous_end_ns)
		return MATCH_NONE;
	return !log_line_follows(line, traced) || (exact && previous_end_ns == BEFORE_ALL_NS)
		       ? MATCH_POSSIBLE
		       : MATCH_NONE;
}
