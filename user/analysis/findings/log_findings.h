/* The findings that one JVM's log holds the figures for. Zero-initialise one to start. */
#pragma once

#include "analysis/findings/loader_costs.h"

#define LINKING_ACTIVITIES 7

struct log_findings {
	struct event_log_unloading unloaded; /* the sum of the rounds */
	struct loader_costs costs;
	int64_t rounds, longest_round_ns, first_round_ns;
	int64_t pauses, pause_ns, max_pause_ns; /* of those that held a round */
	int64_t in_pause_ns, pending_ns; /* unloading in those, and in one that has not ended */

	struct {
		bool seen;
		int64_t ns, count;
	} linking[LINKING_ACTIVITIES];
};

/* Takes EVENT_LOG_UNLOADING, EVENT_LOG_LINKING, and EVENT_LOGGED while `pending_ns` is not 0. */
void log_findings_add(struct log_findings *findings, const struct event *event, int64_t start_ns);
void log_findings_report(const struct log_findings *findings, const struct subject *subject);
