/* The events that stay true, for each segment to repeat. Zero-initialise one to start. */
#pragma once

#include "base/table.h"
#include "model/event.h"

struct preamble {
	struct table jvms; /* by id, each a table of its events */
};

void preamble_note(struct preamble *preamble, const struct event *event);
void preamble_repeat(const struct preamble *preamble, int64_t now_ns, struct event_sink *out);
void preamble_free(struct preamble *preamble);
