#include "model/kind.h"

#define EVERY_PHASE ((1U << PHASE_COUNT) - 1)

const struct kind_info kinds[KIND_COUNT] = {
	[KIND_SAFEPOINT] =
		{
			.name = "safepoint",
			.plural = "safepoints",
			.sorted_by = "operation",
			.stops_the_world = true,
			.phases = EVERY_PHASE,
			.storm = PROBLEM_SAFEPOINT_STORM,
			.poll = "safepoint poll",
			.log_advice = "From JDK 11, -Xlog:safepoint=trace names the threads.",
		},
	[KIND_HANDSHAKE] =
		{
			.name = "handshake",
			.plural = "handshakes",
			.sorted_by = "operation",
			.phases = 1U << PHASE_REACH | 1U << PHASE_AT,
			.storm = PROBLEM_HANDSHAKE_STORM,
			.poll = "safepoint poll",
		},
	[KIND_STALL] = {.name = "stall", .plural = "stalls", .sorted_by = "kind"},
};
