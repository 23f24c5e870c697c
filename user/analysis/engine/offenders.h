/* Who had the CPU that a runnable thread waited for. */
#pragma once

#include "analysis/engine/verdict.h"
#include "base/text.h"

/* Appends the detail of a `runqueue` verdict, and sets its subject. */
void offenders_describe(struct inquiry *inquiry, struct text *detail);
/* Whoever had the CPU longest during one wait, or NULL. */
const char *offender_of(const struct evidence *evidence, const struct piece *wait);
