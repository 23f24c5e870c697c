#pragma once

#include "logs/syntax/syntax.h"

extern const struct syntax gc_unified_syntax[];

/* Once, before any of its rows is used. */
void gc_unified_learn(void);
