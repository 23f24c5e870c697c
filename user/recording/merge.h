/* Several recordings as one trace. */
#pragma once

#include "base/source.h"
#include "model/event.h"

/*
 * Plays them in the order of their starts, on the clock of the first. A JVM that one leaves and a
 * later one finds again is one JVM. Returns 0, or a negative errno after saying why.
 */
int recordings_merge(source_list *sources, struct event_sink *out);
