/* Who had the CPU that a runnable thread waited for. */
#pragma once

#include "analysis/engine/inquiry.h"

/* Gives a `runqueue` verdict its queue, and its subject. */
void offenders_find(struct inquiry *inquiry);
/* The same for a single wait of the verdict's thread for that CPU, outside any episode. */
void offenders_of_wait(const struct evidence *evidence, int32_t cpu, int64_t begin, int64_t end,
		       struct verdict *verdict, struct arena *arena);
/* Whoever had the CPU longest during one wait, or NULL. */
const char *offender_of(const struct evidence *evidence, const struct piece *wait);
