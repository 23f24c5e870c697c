/* Files as the source of a command: recordings, one with a log beside it, or logs. */
#pragma once

#include "base/source.h"
#include "model/event.h"

/* `log` may be NULL, or a pattern. Returns 0, or a negative errno after saying why. */
int files_read(const char *const *paths, size_t count, const char *log, struct event_sink *out);
int files_read_sources(source_list *sources, const char *log, struct event_sink *out);
