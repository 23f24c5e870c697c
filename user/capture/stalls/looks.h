/* Each round, the waits that are open: what they wait for, who has that, and where both are. */
#pragma once

#include "capture/stalls/stalls.h"

/*
 * Returns whether every thread was at rest. With `is_last`, every open wait is reported,
 * and nothing else is asked.
 */
bool looks_take(struct stalls *stalls, int64_t now, bool is_last);
