/* A verdict's evidence: the process, cgroup, file, lock or method behind its cause. */
#pragma once

#include "analysis/engine/inquiry.h"

void particulars_add(struct inquiry *inquiry);
