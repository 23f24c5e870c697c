/* Keeps the history of a long pause small, and the time of each cause exact. */
#pragma once

#include "analysis/engine/tracks.h"

/* Call it at each tick, before host_forget_before(). It does nothing unless a history is long. */
void condense(struct tracks *tracks, const struct host *host);
