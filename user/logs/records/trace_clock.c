#include "logs/records/trace_clock.h"

#include <stdlib.h>

/* Dates are followed once they are so far off the uptime: they were set, or the host slept. */
#define DRIFT_LIMIT_NS NS_PER_S
/* These allow for decades either way, yet no sum of an instant and a stamp overflows. */
#define EARLIEST_NS (TRACE_CLOCK_START_NS / 10)
#define LATEST_NS (TRACE_CLOCK_START_NS * 4)

static bool convert(const struct clock_offset *offset, int64_t ns, int64_t *instant_ns)
{
	if (!offset->known || ns == NS_UNKNOWN)
		return false;
	*instant_ns = ns + offset->ns;
	return true;
}

static void learn(struct clock_offset *offset, int64_t ns, int64_t instant_ns)
{
	if (!offset->known && ns != NS_UNKNOWN)
		*offset = (struct clock_offset){true, instant_ns - ns};
}

int64_t trace_clock_place(struct trace_clock *clock, struct run_clock *run,
			  const struct log_stamp *stamp, int64_t begun_ns, int64_t length_ns)
{
	int64_t instant_ns = TRACE_CLOCK_START_NS + clock->latest_ns + begun_ns, dated_ns;

	if (!log_stamp_has_time(stamp))
		return NS_UNKNOWN;

	bool steady = convert(&run->nanos, stamp->nanos, &instant_ns) ||
		      convert(&run->uptime, stamp->uptime_ns, &instant_ns);

	if (convert(&clock->wall, stamp->wall_ns, &dated_ns) &&
	    (!steady || (!stamp->relayed && (dated_ns > instant_ns + DRIFT_LIMIT_NS ||
					     dated_ns < instant_ns - DRIFT_LIMIT_NS)))) {
		instant_ns = dated_ns;
		run->nanos.known = run->uptime.known = false;
	}
	instant_ns = MIN(MAX(instant_ns, EARLIEST_NS), LATEST_NS);
	learn(&run->nanos, stamp->nanos, instant_ns);
	learn(&run->uptime, stamp->uptime_ns, instant_ns);
	learn(&clock->wall, stamp->wall_ns, instant_ns);

	int64_t since_start_ns = instant_ns - begun_ns - TRACE_CLOCK_START_NS;

	clock->earliest_ns = MIN(clock->earliest_ns, since_start_ns);
	clock->latest_ns = MAX(clock->latest_ns, since_start_ns + length_ns);
	return instant_ns - begun_ns;
}
