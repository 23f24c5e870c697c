/* The cgroup of a process, and the container, pod or unit that its path tells. */
#pragma once

#include "model/jvm_info.h"

/* Sets `cgroup`, `container`, `pod` and `unit` from the text of /proc/PID/cgroup. */
void container_identify(const char *cgroups, struct arena *arena, struct jvm_info *info);
