/*
 * Messages on stderr, one line each, safe for a terminal whatever their arguments hold.
 * The function that knows the cause reports it and returns a negative errno; its callers pass that
 * on.
 */
#pragma once

#include "base/util.h"

extern bool diag_verbose;

/* Each line then goes to `take`, from whichever thread reports it. NULL: to stderr again. */
void diag_divert(void (*take)(const char *line, size_t size));

void diag_error(const char *format, ...) PRINTF_LIKE(1);
void diag_warn(const char *format, ...) PRINTF_LIKE(1);
/* Progress, with no prefix. */
void diag_info(const char *format, ...) PRINTF_LIKE(1);
/* Only with -v. */
void diag_debug(const char *format, ...) PRINTF_LIKE(1);

/* Reports the error and evaluates to -code: `return diag_fail(ENOENT, "no such ...")`. */
#define diag_fail(code, ...) (diag_error(__VA_ARGS__), -(code))
