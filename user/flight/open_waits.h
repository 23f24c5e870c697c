/*
 * One JVM's waits that have not ended, and who holds their locks. Each is announced only once, so
 * a later segment would not know of it. Zero-initialise one to start.
 */
#pragma once

#include "flight/standing.h"

struct open_waits {
	struct table waits, stacks;	   /* by thread */
	struct table holds, waiter_counts; /* by lock, while one of those is for it */
};

/* Takes any event of that JVM. */
void open_waits_note(struct open_waits *open, const struct event *event);
void open_waits_repeat(const struct open_waits *open, struct event_sink *out);
void open_waits_free(struct open_waits *open);
