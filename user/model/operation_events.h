/* What went on inside a VM operation, and who asked for it. Part of event.h. */
#pragma once

#include "model/collection.h"
#include "model/frame.h"

/*
 * The collection inside a safepoint. It comes at any time from that one's EVENT_BEGIN until the
 * window closes or the next begins; a later one replaces an earlier one.
 * A concurrent cycle that has ended belongs to no safepoint, and has the ID 0.
 */
struct event_collected {
	uint64_t id;
	struct collection gc;
};

/* Who asked for a safepoint's operation. It comes at any such time too. */
struct event_requested {
	uint64_t id;
	int32_t tid; /* 0: not known */
	const struct frame *frames;
	size_t depth;
	/* The client of the attach mechanism, such as jcmd; NULL and 0 for none. */
	const char *process;
	int32_t pid;
};

#define OPERATION_EVENT_TYPES EVENT_COLLECTED, EVENT_REQUESTED

#define OPERATION_EVENT_MEMBERS           \
	struct event_collected collected; \
	struct event_requested requested
