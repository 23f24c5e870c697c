/* Whose problem an operation's own time is, in a heap that is not full. */
#pragma once

#include "analysis/problems/accounts.h"

/* `traits` are those of its operation_info. The charge has no times yet. */
struct charge operation_charge(const struct episode *episode, unsigned traits, int64_t own_ns);
/* How much of a logged collection was surely spent off the CPUs, where that is most of it. */
int64_t off_cpu_ns(const struct episode *episode, int64_t own_ns);
