/* Gathers the evidence for findings: the events of model/finding_events.h. */
#pragma once

#include "jvm/jvm.h"
#include "model/event.h"

struct finding_probes;

/* Never fails: what cannot be gathered becomes an EVENT_NOTE. */
struct finding_probes *finding_probes_new(bool sample_tiers);
/*
 * Call it before `Tracing` is printed, with the JVM's id set. A `launched` JVM is traced from its
 * start: add it while it is still held, before its VM is up.
 */
void finding_probes_add(struct finding_probes *probes, struct jvm *jvm, bool launched);
/* Every 50 ms, once the EVENT_JVM of each added JVM is out, and before the EVENT_TICK. */
void finding_probes_poll(struct finding_probes *probes, struct event_sink *out);
/* Takes the last readings, before EVENT_JVM_GONE. The JVM may have exited. Does not block. */
void finding_probes_remove(struct finding_probes *probes, struct jvm *jvm, struct event_sink *out);
void finding_probes_free(struct finding_probes *probes);
