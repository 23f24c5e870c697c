/* What to do about a verdict. It never names a flag that this JVM lacks, or has set already. */
#pragma once

#include "analysis/engine/verdict.h"

/* NULL where there is nothing sound to say. */
const char *advice_for(const struct inquiry *inquiry);
