/* The threads of one safepoint, as a trace-level log reports them. Zero-initialise one to start. */
#pragma once

#include "base/vec.h"
#include "logs/syntax/line.h"

#define ROLL_CALL_THREAD_LIMIT 32768

struct roll_call {
	VEC(struct called_thread) threads;
	uint16_t *slots; /* indexes of threads, by the hash of their TIDs */
	int32_t passes, blockings;
	bool passes_are_implied, has_silent_thread, overflowed;
	size_t at_barrier; /* threads that have blocked and not resumed */
	int64_t disarmed_ns;
	VEC(struct logged_thread) result;
};

void roll_call_reset(struct roll_call *call);
/* Takes LINE_PASS, LINE_DISARMING and the lines about a thread. False if it has no use for one. */
bool roll_call_add(struct roll_call *call, const struct log_line *line);
/*
 * Fills in the threads, the passes and who was last; they last until the next reset.
 * `begin_ns` is on the lines' clock. Unless that is `exact`, threads get no times.
 * `running` is how many the JVM says that it waited for, or -1.
 */
void roll_call_report(struct roll_call *call, int64_t begin_ns, bool exact, int32_t running,
		      struct event_logged *logged);
void roll_call_free(struct roll_call *call);
