#pragma once

#include "logs/syntax/syntax.h"

extern const struct syntax gc_legacy_syntax[];

/* Once, before any of its rows is used. */
void gc_legacy_learn(void);
