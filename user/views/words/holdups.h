/* The sentences about a stall: who waited for what, who held that, and what to change. */
#pragma once

#include "base/text.h"
#include "model/episode.h"

/* "37 threads waited for the monitor of OrderCache, in OrderCache.get:41" */
void words_holdup(struct text *out, const struct episode *episode);
/* What leads up to the thread of a verdict: "Its holder ", or the chain of holders before it. */
void words_holders(struct text *out, const struct holdup *holdup, const struct verdict *verdict);
/* All of the verdict on a deadlock. */
void words_deadlock(struct text *out, const struct holdup *holdup);
/* Returns false for a verdict that is the host's doing, which has advice of its own. */
bool words_holdup_advice(struct text *out, const struct episode *episode,
			 const struct verdict *verdict);
