/*
 * What `stat`, `trace` and `hist` share: a stream, a choice of text or JSON, and how a trace opens.
 */
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "model/sink.h"

struct printer {
	struct sink sink;
	FILE *out; /* the session opens it */
	bool json, colour;
	struct trace_start start;
	int64_t now_ns; /* of the last tick or, in a log, the last episode */
	struct text pending;
};

/* Sets the sink's start(), jvm() and tick(). */
void printer_init(struct printer *printer, bool json);
/* Writes what is pending to the stream. */
void printer_write(struct printer *printer);
/* Appends the JSON's diagnoses and summary, or else the losses; writes, and frees. */
void printer_finish(struct printer *printer, const struct summary *summary);
/* The local time of day, or the seconds since the start where the source has no dates. */
void printer_add_time(struct printer *printer, int64_t since_start_ns);
/* NS_UNKNOWN where the source has no dates. */
int64_t printer_wall_ns(const struct printer *printer, int64_t since_start_ns);
/* Makes the JSON record that is pending stand alone. `jvm` may be NULL. */
void printer_add_origin(struct printer *printer, const struct jvm_info *jvm,
			int64_t since_start_ns);

bool wants_colour(FILE *out);

static inline struct printer *printer_of(struct sink *sink)
{
	return container_of(sink, struct printer, sink);
}
