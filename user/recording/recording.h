/*
 * Events to and from a file. docs/recordings.md describes the format.
 * Each function reports its own errors, once. A path of "-" is stdout.
 */
#pragma once

#include "base/source.h"
#include "model/event.h"

struct recording_writer;

/*
 * The file is readable by its owner only. It replaces an old one with the first event, so a trace
 * that fails to start destroys nothing. The caller checks that `path` is not an input.
 */
int recording_create(const char *path, struct recording_writer **created);
/* Writes through at each EVENT_TICK that follows other events. */
struct event_sink *recording_sink(struct recording_writer *writer);
/* 0, or the negative errno of the first write that failed. Later events are ignored. */
int recording_error(struct recording_writer *writer);
/* Frees the writer, which may be NULL. Returns what recording_error() would. */
int recording_close(struct recording_writer *writer);

/* After source_peek(). */
bool recording_is(const struct source *source);
/*
 * A cut or damaged file gives the events that were whole, then an EVENT_NOTE and the
 * EVENT_JVM_GONEs that it lacks, and succeeds. It fails only before its first event. Closes the
 * source.
 */
int recording_read(struct source *source, struct event_sink *out);
