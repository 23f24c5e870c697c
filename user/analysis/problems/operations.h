/* Whose problem an operation's own time is, in a heap that is not full. */
#pragma once

#include "analysis/problems/accounts.h"

/* Makes the charge for `own_ns` of it. `traits` are those of its operation_info. */
void operation_charge(struct charge *charge, const struct episode *episode, unsigned traits,
		      int64_t own_ns);
/* Whether it would have run in a heap of any size. */
bool collection_was_requested(const struct collection *gc);
/* Whether that subject of `gc-work` is a phase that is long for a reason of its own. */
bool is_curable_phase(const char *subject);
/* Whether its cure would remove the work, and so the work's waits for a CPU too. */
bool charge_has_cure(const struct charge *charge);
/* How much of a logged collection went to waiting for a CPU, or to the kernel. */
int64_t off_cpu_ns(const struct episode *episode, int64_t own_ns);
