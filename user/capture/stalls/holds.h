/* From the record of a hold to its event: what the holder did meanwhile. */
#pragma once

#include "capture/stalls/stalls.h"

void holds_record(struct stalls *stalls, const struct record_held *record);
