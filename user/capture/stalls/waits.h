/* From the records of waits and holds to events, with names read while the JVM still has them. */
#pragma once

#include "capture/stalls/stalls.h"

void waits_record(struct stalls *stalls, const struct record *record);
/* For one that a look has found: records tell only its address. */
void waits_name_lock(struct stalls *stalls, uint64_t lock, const char *text, int64_t now);
