/* How much memory a process's cgroup allows. */
#pragma once

#include <stdint.h>

/* `cgroups` is the text of its /proc/PID/cgroup. Returns 0 where no limit is known. */
int64_t memory_limit_bytes(int process, const char *cgroups);
