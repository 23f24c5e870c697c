/* The JVM's own stalls, found from events and safepoints. docs/findings.md explains each. */
#pragma once

#include "model/event.h"
#include "model/sink.h"

struct findings;

/*
 * Reports through `next->finding`: when a JVM has gone and, if `next->wishes.endless` is set, also
 * every ten seconds for the time since the last report.
 */
struct findings *findings_new(struct sink *next);
/*
 * Takes FINDING_EVENT_TYPES, EVENT_JVM, EVENT_JVM_GONE and EVENT_TICK (whose `jvm` is NULL), and
 * ignores the rest. `jvm` must last until its EVENT_JVM_GONE. `start_ns` is the trace's start.
 */
void findings_event(struct findings *findings, const struct jvm_info *jvm,
		    const struct event *event, int64_t start_ns);
/* Each finished safepoint, before its JVM's EVENT_JVM_GONE. */
void findings_safepoint(struct findings *findings, const struct episode *safepoint);
void findings_free(struct findings *findings);
