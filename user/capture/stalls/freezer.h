/*
 * Since 6.1, "freezer,sched: Rewrite core freezer logic", cgroup v1's freezer leaves a sleeping
 * thread where it is. An idle JVM is then frozen with no scheduler event at all, so it is polled.
 */
#pragma once

#include "capture/stalls/stalls.h"

/* Returns whether it is frozen so. */
bool freezer_poll(struct stalls *stalls, int64_t now);
/* Until then a poll does nothing. 0 while it is frozen. */
int64_t freezer_due(const struct stalls *stalls);
