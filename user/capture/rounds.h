/* One round of a trace: new JVMs are taken up, and what all have done is delivered as events. */
#pragma once

#include "capture/roster.h"

/* No JVM has this id. */
#define NOT_A_TARGET 0

/* Set `roster`, and leave the rest zero. */
struct rounds {
	struct roster *roster;
	bool behind;  /* the last drain stopped short */
	bool hurried; /* somebody wants the next round soon */

	int64_t drained_ns, ticked_ns, discovered_ns, checked_ns, trimmed_ns;
	uint32_t lost_new_jvms; /* as of the last discovery */
};

/* A round is these two. Every JVM of the roster is being followed once the first has returned. */
void rounds_begin(struct rounds *rounds);
int rounds_deliver(struct rounds *rounds);
/* Delivers the last events of that JVM, if it is still in the roster, and frees it. */
void rounds_retire_exited(struct rounds *rounds, uint32_t id);
/* The last round, which also reports what is still open. */
int rounds_finish(struct rounds *rounds);
