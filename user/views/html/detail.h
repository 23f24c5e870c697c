/* One episode for the page: its verdicts in words, and what its timeline is drawn from. */
#pragma once

#include "views/html/overview.h"

#define DETAIL_MAX_LANES 200

/* Opens an object, and leaves it open. */
void detail_write_words(struct text *out, const struct episode *episode, const struct point *point);
/* Further fields of that object. */
void detail_write_drawing(struct text *out, const struct episode *episode);
void verdict_write(struct text *out, const char *key, const struct episode *episode,
		   const struct verdict *verdict);
