/* Who had the CPU that a runnable thread waited for. */
#pragma once

#include "analysis/engine/inquiry.h"

/* Gives a `runqueue` verdict its queue, and its subject. */
void offenders_find(struct inquiry *inquiry);
/* Whoever had the CPU longest during one wait, or NULL. */
const char *offender_of(const struct evidence *evidence, const struct piece *wait);
