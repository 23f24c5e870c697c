/* The evidence for findings. Part of event.h. */
#pragma once

#include "model/cause.h"

/* One of the JVM's own counters. */
struct event_counter {
	const char *name;
	int64_t value;
};

#define FINDING_EVENT_TYPES EVENT_COUNTER
#define FINDING_EVENT_MEMBERS struct event_counter counter
