/* Each round, the waits that are open: what they wait for, who has that, and where both are. */
#pragma once

#include "capture/stalls/stalls.h"

/* With `is_last`, every open wait is reported, and nothing else is asked. */
void looks_take(struct stalls *stalls, int64_t now, bool is_last);
