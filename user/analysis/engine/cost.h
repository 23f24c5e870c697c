/* What an episode cost the application, and whose time that is. */
#pragma once

#include "analysis/engine/inquiry.h"

/* After verdicts_find(): sets the held, lost and longest times, and each verdict's problem. */
void cost_find(const struct inquiry *inquiry);
/* For one of which only the length is known. */
void cost_estimate(struct episode *episode);
