#pragma once

#include "base/text.h"
#include "model/comparison.h"

/* The `diff` record of docs/json.md, as one line. */
void json_comparison(struct text *out, const struct comparison *comparison);
