#include "jvm/process/container.h"

#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12 /* as docker and crictl print it */
#define POD_UID_LENGTH 36
#define STATIC_POD_UID_LENGTH 32

static bool has_cpu_controller(char *controllers)
{
	for (const char *name; (name = strsep(&controllers, ","));)
		if (!strcmp(name, "cpu"))
			return true;
	return false;
}

/* The cgroup that rules its CPU time: v1's cpu hierarchy if there is one, else the unified one. */
static const char *cpu_cgroup(char *lines)
{
	const char *unified = NULL;

	for (char *path; (path = strsep(&lines, "\n"));) {
		strsep(&path, ":");

		char *controllers = strsep(&path, ":");

		if (!path)
			continue;
		if (!*controllers)
			unified = path;
		else if (has_cpu_controller(controllers))
			return path;
	}
	return unified;
}

/* Docker, containerd, CRI-O and Podman all put the id in the path. The innermost one counts. */
static const char *container_of_cgroup(const char *path, struct arena *arena)
{
	const char *id = NULL, *lxc = strstr(path, "/lxc.payload.");

	for (const char *at = path; *at;) {
		size_t digits = strspn(at, HEX_DIGITS);

		if (digits == CONTAINER_ID_LENGTH)
			id = at;
		at += MAX(digits, 1);
	}
	if (id)
		return arena_printf(arena, "%.*s", SHORT_ID_LENGTH, id);
	if (!lxc)
		return NULL;
	lxc += strlen("/lxc.payload.");
	return arena_printf(arena, "%.*s", (int)strcspn(lxc, "/"), lxc);
}

/* "pod" and the pod's UID, whose dashes the systemd driver turns into underscores. */
static const char *pod_of_cgroup(const char *path, struct arena *arena)
{
	for (const char *at = path; (at = strstr(at, "pod"));) {
		at += strlen("pod");

		size_t length = strspn(at, HEX_DIGITS "-_");

		if (length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH)
			continue;

		char *uid = arena_alloc(arena, length + 1);

		for (size_t i = 0; i < length; i++)
			uid[i] = (char)(at[i] == '_' ? '-' : at[i]);
		return uid;
	}
	return NULL;
}

void container_identify(const char *cgroups, struct arena *arena, struct jvm_info *info)
{
	char *lines = xstrdup(cgroups);
	const char *path = cpu_cgroup(lines);

	info->cgroup = arena_strdup(arena, path);
	info->container = path ? container_of_cgroup(path, arena) : NULL;
	info->pod = path ? pod_of_cgroup(path, arena) : NULL;
	free(lines);
}
