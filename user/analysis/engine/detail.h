/* The particulars of a verdict: the process, cgroup, file, lock or method behind its cause. */
#pragma once

#include "analysis/engine/verdict.h"

void detail_add(struct inquiry *inquiry);
/* The file, lock, cgroup or sender behind one piece, or NULL. */
const char *detail_subject(const struct piece *piece);
/* Why the thread slept during a piece; SLEEP_NONE if it did not. */
struct sleep_reason detail_sleep(const struct piece *piece);
