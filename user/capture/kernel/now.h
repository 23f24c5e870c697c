#pragma once

#include "base/util.h"

/* The clock of the programs: CLOCK_MONOTONIC with no time namespace's offset. */
int64_t trace_now(void);
