#include "jvm/process/container.h"

#include <stdlib.h>

#include "jvm/process/cgroup_root.h"
#include "model/cgroup.h"

#define LXC_PREFIX "/lxc.payload."

static const char *container_of_cgroup(const char *path, const char *id, struct arena *arena)
{
	const char *lxc = path ? strstr(path, LXC_PREFIX) : NULL;

	if (*id)
		return arena_printf(arena, "%.*s", SHORT_ID_LENGTH, id);
	if (!lxc)
		return NULL;
	lxc += strlen(LXC_PREFIX);
	return arena_printf(arena, "%.*s", (int)strcspn(lxc, "/"), lxc);
}

/* The innermost service or scope. One that stands for a login says nothing of the process. */
static const char *unit_of_cgroup(char *path, struct arena *arena)
{
	for (char *slash; path && (slash = strrchr(path, '/')); *slash = '\0') {
		const char *unit = cgroup_owner(path).unit;

		if (!unit)
			continue;
		if (starts_with(unit, "session-") || starts_with(unit, "user@") ||
		    same_text(strrchr(unit, '.'), ".slice"))
			return NULL;
		return arena_strdup(arena, unit);
	}
	return NULL;
}

void container_identify(const char *cgroups, struct arena *arena, struct jvm_info *info)
{
	char *cpu = cgroup_of_controller(cgroups, "cpu");
	char *systemd = cgroup_of_controller(cgroups, "name=systemd");

	info->cgroup = cpu ? cgroup_from_root(cpu, arena) : NULL;

	struct cgroup_owner owner = cgroup_owner(info->cgroup);

	info->container = container_of_cgroup(info->cgroup, owner.container_id, arena);
	info->pod = *owner.pod_uid ? arena_strdup(arena, owner.pod_uid) : NULL;
	info->unit = *owner.container_id || info->pod ? NULL : unit_of_cgroup(systemd, arena);
	free(cpu);
	free(systemd);
}
