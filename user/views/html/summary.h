/* The summary's part of the page's `Report`, into an object that is open. Long lists are cut. */
#pragma once

#include "base/text.h"
#include "model/summary.h"

void summary_write(struct text *out, const struct summary *summary);
