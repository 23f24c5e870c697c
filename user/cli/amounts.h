/* Numbers on the command line. Each function gives a negative one for a text that is none. */
#pragma once

#include "base/util.h"

/* "5ms", "2m"; seconds where it has no unit. */
int64_t parse_duration(const char *text);
/* The same, but any other than 0 must have its unit. */
int64_t parse_duration_with_unit(const char *text);
/* "16m", "2g" */
int64_t parse_size(const char *text);
/* "1.5%" gives 0.015. */
double parse_percent(const char *text);
/* The whole text, and within the limit. */
long parse_number(const char *text, long limit);
