/* A safepoint or handshake that is open right now: at attach, for a second, or as the trace ends.
 */
#pragma once

#include "capture/target.h"

/* By the JVM's own state, where that can be read. */
bool stuck_is_open(struct target *target);
/* Announces the safepoint that was open before the probes went in, if there is one. */
void stuck_at_attach(struct target *target);

/* What the records say. In stuck_awaits(), a negated TID is no longer awaited. */
void stuck_begin(struct target *target, uint64_t serial, int64_t time);
void stuck_end(struct target *target);
/* After a loss, when an end may have been missed. */
void stuck_forget(struct target *target);
void stuck_awaits(struct target *target, int32_t tid);
void stuck_handshake_begin(struct target *target, pid_t runner, int64_t time);

/*
 * A report takes two steps, with a drain between: a look at the threads, then the report itself.
 * `is_last` makes every open one due.
 */
bool stuck_look(struct target *target, int64_t now, bool is_last);
void stuck_report(struct target *target, int64_t now, bool is_last);
