/*
 * One JVM's episodes that have begun and not ended. A later segment finds them as a trace does that
 * attaches in the middle of one. Zero-initialise one to start.
 */
#pragma once

#include "flight/standing.h"

struct unended {
	struct table begins;		      /* by kind, and by runner unless it stops the world */
	struct table states, checks, samples; /* by thread: the last of each, while any is open */
	bool is_in_doubt;		      /* the pause's end may have been lost */
};

/* Takes any event of that JVM. */
void unended_note(struct unended *unended, const struct event *event);
void unended_repeat(const struct unended *unended, uint32_t jvm, int64_t now_ns,
		    struct event_sink *out);
void unended_free(struct unended *unended);
