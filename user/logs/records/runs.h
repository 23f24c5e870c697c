/*
 * Sorts the lines of finished logs into runs of a JVM, and lays all runs out on one trace clock.
 * Emits EVENT_START with the first record, and nothing if there is none.
 */
#pragma once

#include "logs/input/files.h"
#include "model/event.h"

struct log_runs;

struct log_runs *log_runs_new(struct event_sink *out);
void log_runs_add(struct log_runs *runs, const struct log_lines *lines);
/* Ends every run, and adds the notes to its own. False if there was no record at all. */
bool log_runs_finish(struct log_runs *runs, const log_notes *notes, bool has_unread);
void log_runs_free(struct log_runs *runs);
