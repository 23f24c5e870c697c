/* An episode that is known from its log alone. */
#pragma once

#include "model/log_events.h"
#include "model/sink.h"

/* Explains it as far as the log does, and gives it to `next`. `scratch` is reset. */
void log_episode_emit(struct sink *next, const struct jvm_info *jvm,
		      const struct event_logged *logged, int64_t start_ns, struct arena *scratch);
/* Sets the fields that only a log knows. */
void log_episode_annotate(struct episode_thread *thread, const struct logged_thread *logged);
