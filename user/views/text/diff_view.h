/* `diff`: two traces side by side. */
#pragma once

#include "base/text.h"
#include "model/comparison.h"

void text_comparison(struct text *out, const struct comparison *comparison,
		     const char *const names[SIDE_COUNT], bool colour);
