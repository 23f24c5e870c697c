/*
 * Events in, results out, with no I/O and no clock: the same events always give the same results.
 *
 *   traced events -> traced_jvm -> log_stage -> findings, ledger, summary -> view
 *   log events ------------------> log_stage
 */
#pragma once

#include "model/event.h"
#include "model/sink.h"

struct analysis;

struct analysis *analysis_new(struct sink *view);
struct event_sink *analysis_input(struct analysis *analysis);
/* Gives the view its summary, and returns what its end() does. */
int analysis_finish(struct analysis *analysis);
void analysis_free(struct analysis *analysis);
