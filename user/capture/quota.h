#pragma once

#include "base/util.h"

/* How long quotas have held this cgroup, its ancestors' included. NS_UNKNOWN where none applies. */
int64_t quota_throttled_ns(const char *cgroup);
