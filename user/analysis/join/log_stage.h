/*
 * Where a JVM's log meets the analysis. For a JVM known from its log alone, it makes safepoints and
 * findings. For a traced one, it joins each traced safepoint to its line.
 */
#pragma once

#include "model/event.h"
#include "model/sink.h"

struct log_stage;

struct log_stage *log_stage_new(struct sink *next);
/* Takes EVENT_LOGGED. `start_ns` is the time of EVENT_START. */
void log_stage_logged(struct log_stage *stage, const struct jvm_info *jvm,
		      const struct event_logged *logged, int64_t start_ns);
/*
 * Takes the other LOG_EVENT_TYPES, EVENT_TICK and EVENT_LOSS (with no `jvm`), and EVENT_JVM_GONE,
 * which flushes what is held for that JVM.
 */
void log_stage_event(struct log_stage *stage, const struct jvm_info *jvm, const struct event *event,
		     int64_t start_ns);
/*
 * Passes a traced safepoint on. Where the JVM's log is followed, one that has ended is held, in
 * order, until its line is joined or cannot come any more.
 */
void log_stage_traced(struct log_stage *stage, const struct episode *episode);
void log_stage_free(struct log_stage *stage);
