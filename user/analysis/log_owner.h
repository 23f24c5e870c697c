/* Which of a recording's JVMs wrote a log. A log seldom has a PID, so the join itself decides. */
#pragma once

#include "model/event.h"

/* Embed it. */
struct log_pairing {
	/* Replays the recording with the log beside that JVM, or alone for 0. Returns an errno. */
	int (*replay)(struct log_pairing *pairing, uint32_t jvm, struct event_sink *out);
};

struct log_owner {
	uint32_t jvm; /* 0 unless one alone does best */
	size_t candidates;
	size_t joined; /* safepoints, for the best of several */
};

/* Returns 0, or the first error of a replay. */
int log_owner_find(struct log_pairing *pairing, struct log_owner *owner);
