/* What the path of a cgroup tells of its owner. */
#pragma once

#include "base/arena.h"

#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12 /* as docker and crictl print it */
#define POD_UID_LENGTH 36

/* Whose settings give a cgroup its limits. */
enum manager {
	MANAGER_UNKNOWN,
	MANAGER_KUBERNETES,
	MANAGER_ENGINE, /* Docker, Podman and their like */
	MANAGER_SYSTEMD,
	MANAGER_COUNT
};

/* A text that the path does not have is empty. */
struct cgroup_owner {
	enum manager manager;
	char container_id[CONTAINER_ID_LENGTH + 1];
	char pod_uid[POD_UID_LENGTH + 1];
	int pod_length;	  /* of the path to the pod's own cgroup */
	const char *unit; /* the path's last part, if that is a unit of systemd; else NULL */
};

/* `path` may be NULL. */
struct cgroup_owner cgroup_owner(const char *path);
/* One path for one limit. A pod has its limits from its containers, so the pod's stands for all. */
const char *cgroup_limit(const char *path, struct arena *arena);
