/* Episodes that are explained before their end: they are taking long, or the JVM has gone. */
#pragma once

#include "analysis/engine/explain.h"

/* Both are as explain(), but return NULL where there is nothing to tell. */
struct episode *explain_still_open(struct explainer *explainer, const struct evidence *evidence,
				   struct open_episode *episode, int64_t now);
struct episode *explain_left_behind(struct explainer *explainer, const struct evidence *evidence,
				    struct open_episode *episode, int64_t now,
				    const struct event_jvm_gone *gone);
