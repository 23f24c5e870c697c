/* A stall that is known from its log alone. */
#pragma once

#include "model/log_events.h"
#include "model/sink.h"

/* Gives it to `next`, unless all of its waits are shorter than the threshold. Resets `scratch`. */
void log_stall_emit(struct sink *next, const struct jvm_info *jvm,
		    const struct event_log_stall *logged, int64_t start_ns, struct arena *scratch);
