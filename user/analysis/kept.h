/* A copy of an episode that owns its memory, and what it is ranked by. */
#pragma once

#include "model/episode.h"

/* Only one that is still open keeps its timeline: it will not be handed on again. */
const struct episode *kept_new(const struct episode *episode, int64_t rank_ns);
int64_t kept_rank(const struct episode *kept);
/* Takes NULL too. */
void kept_free(const struct episode *kept);
