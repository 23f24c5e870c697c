/* A target's life, from its probes going in to its last event, as each part in turn sees to it. */
#pragma once

#include "capture/target.h"

/* Set the members down to `is_early`, the config's ID, and the decoder's ID and sink first. */
int target_attach(struct target *target);
/* Emits its EVENT_JVM once its VM is up or, with `now_or_never`, with what is known. */
void target_announce(struct target *target, bool now_or_never);
/* Emits what is new in its log. True: the next round should come within a few milliseconds. */
bool target_begin_round(struct target *target, size_t jvm_count, int64_t now);
/* Around each drain of the ring. The last only if that one got to the end. */
void target_before_drain(struct target *target);
void target_record(struct target *target, const struct record *record);
void target_after_drain(struct target *target, int64_t now);
/* Once the records up to `now` are in. */
void target_poll(struct target *target, int64_t now);
/* Safepoints by the JVM's own count, where no probe has fired at all. Ask again after a drain. */
int64_t target_missed(const struct target *target);
/* Before the last drain: every safepoint so far that it does not show was lost. */
void target_mark_end(struct target *target);
/* Emits its EVENT_JVM_GONE. */
void target_leave(struct target *target, int64_t now, bool exited);
void target_free(struct target *target);
