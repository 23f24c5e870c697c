/* The decoder's look-ups in a live JVM: its memory, and its files in /proc. */
#pragma once

#include "capture/target.h"

void inspect_start(struct target *target);
void inspect_end(struct target *target);
/* Its stack points into the record. */
struct jvm_snapshot snapshot_of_sample(const struct record_sample *sample);
