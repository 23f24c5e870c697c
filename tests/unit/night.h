/* Makes up the events of one JVM, for as long as a test likes. */
#pragma once

#include "model/event.h"

#define WALL_NS (1798848000 * NS_PER_S) /* 2027-01-02T00:00Z, at the JVM's start */
#define BOOT_NS (1000 * NS_PER_S)
#define TICK_NS (50 * NS_PER_MS)
#define HOG "hog"

enum {
	PID = 100,
	VM,
	REQUESTER,
	WORKER,
};

/* One JVM's life, told to whoever listens. */
struct night {
	struct event_sink *listeners[2];
	int64_t now_ns, ticked_ns; /* since the JVM's start */
	uint64_t serial, seed;
};

void night_tell(struct night *night, struct event event);
void night_wait(struct night *night, int64_t ns);
void night_attach(struct night *night);
void night_detach(struct night *night);
/* The worker waits behind a hog for `queued_ns` before it stops. The window stays open. */
void night_pause(struct night *night, int64_t queued_ns, const struct collection *gc);
/* One pause in `slow_one_in` is slow, and one in 500 is a collection that leaves the heap full. */
void night_storm(struct night *night, int pauses, int slow_one_in);
