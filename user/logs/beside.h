/* A finished log beside a replayed recording. */
#pragma once

#include "base/source.h"
#include "model/event.h"

struct log_beside;

/*
 * The log of that JVM, in rereadable files that go by `name`. Both must last.
 * NULL after saying what is wrong.
 */
struct log_beside *log_beside_open(source_list *sources, const char *name, uint32_t jvm,
				   struct event_sink *out);
/* Takes the recording's events, and passes them on with the log's in between. */
struct event_sink *log_beside_sink(struct log_beside *beside);
/* Frees it. Returns 0, or a negative errno after saying why the log was of no use. */
int log_beside_close(struct log_beside *beside);
