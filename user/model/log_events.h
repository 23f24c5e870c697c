/* What a JVM's log says. Part of event.h. */
#pragma once

#include "model/cause.h"

/* Each time may be NS_UNKNOWN. */
struct event_logged {
	const char *operation;
	int64_t reach_ns, cleanup_ns, at_ns, leave_ns, total_ns;
};

#define LOG_EVENT_TYPES EVENT_LOGGED
#define LOG_EVENT_MEMBERS struct event_logged logged
