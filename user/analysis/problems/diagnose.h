/* From a ledger to the diagnosis: which of its accounts are problems, and in what order. */
#pragma once

#include "analysis/problems/ledger.h"

/* It points into the arena and into the ledger, which must not change while it is in use. */
struct diagnosis diagnose(const struct ledger *ledger, struct arena *arena);
