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

/* Somewhere other than a file of its own. write() returns how much it took, or a negative errno. */
struct recording_store {
	ssize_t (*write)(struct recording_store *store, const void *bytes, size_t size);
};

/* Such a writer leaves it to the caller to report errors. */
int recording_create_in(struct recording_store *store, struct recording_writer **created);
/* To the user behind sudo, if there is one. */
void recording_give_to_user(int fd, const char *name);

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

/* How one of several recordings goes with the others. */
struct recording_place {
	int64_t shift_ns;  /* is added to each of its instants */
	bool is_continued; /* if it ends in order, its JVMs go on in the next */
};

int recording_read_placed(struct source *source, struct recording_place place,
			  struct event_sink *out);
/* Only its EVENT_START, without texts. Returns what is wrong with it, unsaid, or NULL. */
const char *recording_read_start(struct source *source, struct event *start);
