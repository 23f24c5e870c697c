/* Follows one traced JVM's events, and hands on each episode once it is explained. */
#pragma once

#include "analysis/engine/explain.h"

/* What all traced JVMs share. */
struct traced_context {
	struct host host;
	struct explainer explainer;
	void (*explained)(struct traced_context *context, const struct episode *episode);
	int64_t unseen; /* pauses of which every event was lost */
};

struct traced_jvm;

struct traced_jvm *traced_jvm_new(struct traced_context *context, const struct jvm_info *info);
/* Takes this JVM's traced events, EVENT_TICK, EVENT_LOSS of events, and last EVENT_JVM_GONE. */
void traced_jvm_event(struct traced_jvm *jvm, const struct event *event);
/* The earliest instant of which it may still need the host's history; ONGOING for none. */
int64_t traced_jvm_horizon(const struct traced_jvm *jvm);
/* When all threads were running again after a pause that has yet to end; 0 if there is none. */
int64_t traced_jvm_resumed(const struct traced_jvm *jvm);
const struct evidence *traced_jvm_evidence(const struct traced_jvm *jvm);
void traced_jvm_free(struct traced_jvm *jvm);
