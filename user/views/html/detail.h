/* One episode in full, as the page's `Detail`: its verdicts, paths and timeline. */
#pragma once

#include "views/html/overview.h"

/* The others are left out: those that were not on the critical path and had the least to show. */
#define DETAIL_MAX_LANES 200

void detail_write(struct text *out, const struct episode *episode, const struct point *point);
/* The fields of the page's `Verdict`, into an object that is open. */
void verdict_write(struct text *out, const struct episode *episode, const struct verdict *verdict);
