/* Files as the source of a command: a recording, perhaps with a log beside it, or logs. */
#pragma once

#include "model/event.h"

/* `log` may be NULL, or a pattern. Returns 0, or a negative errno after saying why. */
int files_read(const char *const *paths, size_t count, const char *log, struct event_sink *out);
