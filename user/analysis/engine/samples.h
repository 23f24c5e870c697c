/* Where a thread spent its time, by its samples. */
#pragma once

#include "analysis/engine/tracks.h"

/*
 * A typical sample from the method that most of those in the interval were in. NULL where no method
 * has a clear share: then none is named.
 */
const struct sample *samples_typical(const struct track *track, int64_t begin, int64_t end,
				     bool in_fault);
/* The innermost Java method, or NULL. */
const char *sample_method(const struct sample *sample);
