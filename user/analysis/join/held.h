/* The lines and the traced safepoints that wait for each other, in the order in which they came. */
#pragma once

#include "model/episode.h"
#include "model/log_events.h"

/* For each queue. Past it, the oldest is given up. */
#define HELD_BYTES_LIMIT (6 << 20)
/* A line comes with the next poll, or the one after if it is written asynchronously. */
#define USUAL_WAIT_NS (150 * NS_PER_MS)

/* Instants are since the trace's start, in a line too, where unknown ones are these. */
#define BEFORE_ALL_NS INT64_MIN
#define AFTER_ALL_NS INT64_MAX

/* A copy, which owns all that it points to. */
struct held {
	struct held *next;
	size_t bytes;
	struct arena arena;
	union {
		const struct event_logged *line;
		const struct episode *safepoint;
	};
};

/* Zero-initialise one to start. */
struct held_queue {
	struct held *first, *last;
	size_t bytes;
};

/* `start_ns` is the trace's start on the line's clock. */
void hold_line(struct held_queue *queue, const struct event_logged *line, int64_t start_ns);
void hold_safepoint(struct held_queue *queue, const struct episode *safepoint);
/* The queue must not be empty. */
void held_drop_first(struct held_queue *queue);
void held_drop_all(struct held_queue *queue);

static inline bool can_be_joined(const struct episode *safepoint)
{
	return safepoint->complete && safepoint->has_begin && safepoint->total_ns != NS_UNKNOWN;
}

static inline int64_t end_of(const struct episode *safepoint)
{
	return safepoint->begin_ns + safepoint->total_ns;
}
