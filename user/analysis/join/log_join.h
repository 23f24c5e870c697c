/* Joins the traced safepoints of one JVM to the lines of its log. Either may come first. */
#pragma once

#include "model/log_events.h"
#include "model/sink.h"

struct log_join;

/* Instants are since the trace's start, except in a line, which `start_ns` converts. */
struct log_join *log_join_new(struct sink *next, const struct jvm_info *jvm, const char *path);
void log_join_line(struct log_join *join, const struct event_logged *line, int64_t start_ns);
void log_join_traced(struct log_join *join, const struct episode *safepoint);
/* So many lines are known to be missing; 0: any number. */
void log_join_gap(struct log_join *join, int64_t lines);
/* Events were lost, so safepoints may be missing from the trace. */
void log_join_loss(struct log_join *join);
void log_join_tick(struct log_join *join, int64_t now_ns);
/* Passes on all that is held, and reports what did not agree. */
void log_join_finish(struct log_join *join);
void log_join_free(struct log_join *join);
