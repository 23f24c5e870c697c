#include "model/cgroup.h"

#define HEX_DIGITS "0123456789abcdef"
#define STATIC_POD_UID_LENGTH 32

/* Docker, containerd, CRI-O and Podman all put the ID in the path. The innermost one counts. */
static void find_container(struct cgroup_owner *owner, const char *path)
{
	for (const char *at = path; *at;) {
		size_t digits = strspn(at, HEX_DIGITS);

		if (digits == CONTAINER_ID_LENGTH)
			memcpy(owner->container_id, at, digits);
		at += MAX(digits, 1);
	}
}

/* "pod" and the pod's UID, whose dashes the systemd driver turns into underscores. */
static void find_pod(struct cgroup_owner *owner, const char *path)
{
	for (const char *at = path; (at = strstr(at, "pod"));) {
		at += strlen("pod");

		size_t length = strspn(at, HEX_DIGITS "-_");

		if (length != POD_UID_LENGTH && length != STATIC_POD_UID_LENGTH)
			continue;
		for (size_t i = 0; i < length; i++)
			owner->pod_uid[i] = (char)(at[i] == '_' ? '-' : at[i]);
		owner->pod_length = (int)(strchrnul(at, '/') - path);
		return;
	}
}

/* The kubelet's slices are units too, but their limits are not set there. */
static const char *unit_of(const char *path)
{
	const char *name = basename(path), *type = strrchr(name, '.');
	bool is_unit = same_text(type, ".service") || same_text(type, ".scope") ||
		       same_text(type, ".slice");

	return is_unit && !strstr(name, "kubepods") ? name : NULL;
}

struct cgroup_owner cgroup_owner(const char *path)
{
	struct cgroup_owner owner = {0};

	if (!path)
		return owner;
	find_container(&owner, path);
	find_pod(&owner, path);
	if (*owner.pod_uid)
		owner.manager = MANAGER_KUBERNETES;
	else if (*owner.container_id)
		owner.manager = MANAGER_ENGINE;
	else if ((owner.unit = unit_of(path)))
		owner.manager = MANAGER_SYSTEMD;
	return owner;
}

const char *cgroup_limit(const char *path, struct arena *arena)
{
	int length = cgroup_owner(path).pod_length;

	return length ? arena_printf(arena, "%.*s", length, path) : path;
}
