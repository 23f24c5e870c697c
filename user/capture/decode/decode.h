/* From the programs' records to events, with names and stacks read while the JVM still has them. */
#pragma once

#include "capture/target.h"

void decode_record(struct target *target, const struct record *record);
void decode_cpu_use(struct event_sink *out, const struct record_cpu_use *record);
/* Emits the awaited threads' changes since the last check. */
void decode_check(struct target *target, pid_t runner, int64_t time);
/* Stamps as the JVM keeps them, on the trace clock. */
struct event_end decode_stamps(struct target *target, const struct stamps *stamps,
			       uint64_t operation);
void decode_end(struct target *target, const struct event_end *end, int64_t time);
