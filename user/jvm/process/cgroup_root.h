/*
 * Paths of cgroups. The kernel writes them from the root of the reader's cgroup namespace, so for a
 * tracer in a container, those of other containers start with "/../..".
 */
#pragma once

#include "base/arena.h"

/*
 * From the text of /proc/PID/cgroup: the path in version 1's hierarchy with that controller if
 * there is one, else in version 2's, else NULL. The caller frees it.
 */
char *cgroup_of_controller(const char *cgroups, const char *controller);
/* What follows its steps up, with no slash at the start. The whole of a path that has none. */
const char *cgroup_below_steps(const char *path);
/*
 * A path in the CPU controller's hierarchy, as the host would write it. Where the host's cgroups
 * are not mounted, it is as from cgroup_below_steps(), or NULL if that leaves nothing.
 */
const char *cgroup_from_root(const char *path, struct arena *arena);
