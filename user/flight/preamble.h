/* The events that stay true: a segment repeats them, so that it opens alone. Zero-initialise one.
 */
#pragma once

#include "base/table.h"
#include "model/event.h"

struct preamble {
	struct table jvms; /* by id, each a table of its events */
};

void preamble_note(struct preamble *preamble, const struct event *event);
void preamble_repeat(const struct preamble *preamble, int64_t now_ns, struct event_sink *out);
void preamble_free(struct preamble *preamble);
