/* Splits a critical path into work and delay, and says who holds most of each cause. */
#pragma once

#include "analysis/engine/inquiry.h"

/* Sets the result's delay, work, `abnormal` and verdicts. */
void verdicts_find(struct inquiry *inquiry);
