/* JVM logs as a source of events. */
#pragma once

#include "base/source.h"
#include "model/event.h"

/*
 * Reads finished logs, given in any order. Emits EVENT_START, then for each run of a
 * JVM its EVENT_JVM, its log events and EVENT_JVM_GONE. Emits nothing unless a log holds something
 * of use. Returns 0, or a negative errno after saying why.
 */
int logs_read(source_list *sources, struct event_sink *out);
