/* What one JVM's records have said so far. Zero-initialise it, and set the first four members. */
#pragma once

#include "base/table.h"
#include "capture/decode/cpu_uses.h"
#include "capture/decode/lookups.h"
#include "capture/decode/open_episodes.h"
#include "model/event.h"

struct record_decoder {
	struct event_sink *out;
	const struct lookups *lookups;
	struct cpu_uses *cpus;
	uint32_t id; /* the events' */

	pid_t vm_thread;
	int64_t opened;	     /* its last window */
	uint32_t lost;	     /* the last count that was reported */
	uint64_t safepoints; /* that began */
	uint64_t last_ended; /* the ID of the last safepoint whose end is out */
	struct open_episodes open;

	struct table threads; /* thread_names.c's, by TID */
	int64_t threads_expired;

	struct table pending_files; /* struct record_file by TID, until the record of its sleep */
	struct table files;	    /* sleeps.c's */
	struct record_signal stop, kill; /* the last of each; its time is 0 if there was none */
};

static inline void decoder_emit(const struct record_decoder *decoder, struct event *event,
				enum event_type type, int64_t time)
{
	event->type = type;
	event->jvm = decoder->id;
	event->time_ns = time;
	decoder->out->event(decoder->out, event);
}

/* Only the member that an event's type has is set: clearing the whole union shows in a storm. */
#define EMIT(decoder, time, event_type, member, ...)                         \
	do {                                                                 \
		struct event event_;                                         \
		event_.member = (__typeof__(event_.member)){__VA_ARGS__};    \
		decoder_emit(decoder, &event_, event_type, (int64_t)(time)); \
	} while (0)
