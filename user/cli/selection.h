/* Files as the source of a command, narrowed by -p, --since and --until. */
#pragma once

#include "cli/choice.h"
#include "cli/moment.h"
#include "model/event.h"

struct selection {
	choice_list choices;
	struct moment since, until;
	/* If set, one choice that names a JVM is enough, and this collects those that do. */
	struct table *matched;
};

/* `log` may be NULL, or a pattern. Returns 0, or a negative errno after saying why. */
int selection_read(const struct selection *selection, const char *const *paths, size_t count,
		   const char *log, struct event_sink *out);
