/* The container and the pod of a process, where the name of its cgroup tells them. */
#pragma once

#include "model/jvm_info.h"

/* Sets `cgroup`, `container` and `pod` from the text of /proc/PID/cgroup. */
void container_identify(const char *cgroups, struct arena *arena, struct jvm_info *info);
