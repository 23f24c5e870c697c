/* What the JVM does to itself, found from events and episodes. docs/findings.md explains each. */
#pragma once

#include "model/event.h"
#include "model/sink.h"

struct findings;

/*
 * Reports through `next->finding`: when a JVM has gone and, if `next->wishes.endless` is set, also
 * every ten seconds for the time since the last report. `next->claim` hears of their costs.
 */
struct findings *findings_new(struct sink *next);
/*
 * Takes each is_finding_event(), EVENT_JVM, EVENT_JVM_GONE and EVENT_TICK (whose `jvm` is NULL),
 * and ignores the rest. `jvm` must last until its EVENT_JVM_GONE. `start_ns` is the trace's start.
 */
void findings_event(struct findings *findings, const struct jvm_info *jvm,
		    const struct event *event, int64_t start_ns);
/* Each episode that has ended, before its JVM's EVENT_JVM_GONE. */
void findings_episode(struct findings *findings, const struct episode *episode);
void findings_free(struct findings *findings);
