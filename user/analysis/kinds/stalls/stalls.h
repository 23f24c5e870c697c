/* Makes one JVM's stalls from its threads' waits. groups.c says how. */
#pragma once

#include "analysis/engine/blame.h"
#include "model/sink.h"

struct stall_watch;

/* `evidence` and `out` must outlast it. Episodes go to `out`. */
struct stall_watch *stall_watch_new(const struct evidence *evidence, struct sink *out,
				    int64_t start_ns, int64_t threshold_ns);
/* Takes all of the JVM's events, each after the engine has, and EVENT_TICK. */
void stall_watch_event(struct stall_watch *watch, const struct event *event);
/* The open pause has held no thread since `time`. */
void stall_watch_resumed(struct stall_watch *watch, int64_t time);
/* A pause that a flight recorder kept without its events. */
void stall_watch_pause(struct stall_watch *watch, int64_t begin, int64_t end);
void stall_watch_free(struct stall_watch *watch);
