#include "jvm/process/container_names.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "jvm/process/container.h"
#include "jvm/process/process.h"
#include "model/cgroup.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_NAME_LENGTH 253
#define MAX_ANCESTORS 16
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"

/* A tracer in a container that does not mount a folder of the host may reach it through PID 1. */
static const char *const roots[] = {"", "/proc/1/root"};

static const char *name_at(const char *text, struct arena *arena)
{
	size_t length = text ? strspn(text, NAME_CHARACTERS) : 0;

	return length && length <= MAX_NAME_LENGTH ? arena_printf(arena, "%.*s", (int)length, text)
						   : NULL;
}

/* Its start, with two NULs after it. Closes `fd`, which may be an error. The caller frees it. */
static char *read_all(int fd)
{
	char *text = xcalloc(MAX_FILE_BYTES + 2, 1);
	ssize_t got = fd >= 0;

	for (size_t length = 0; got > 0 && length < MAX_FILE_BYTES; length += (size_t)got)
		got = read(fd, text + length, MAX_FILE_BYTES - length);
	if (fd >= 0)
		close(fd);
	return text;
}

/* Finds the entry of one of the host's folders that has `key` in it, and copies up to there. */
static bool find_entry(const char *folder, const char *key, char name[static NAME_MAX + 1])
{
	const char *found = NULL;

	for (size_t i = 0; !found && i < ARRAY_SIZE(roots); i++) {
		char *path = xasprintf("%s%s", roots[i], folder);
		DIR *entries = opendir(path);

		for (const struct dirent *entry; !found && entries && (entry = readdir(entries));)
			if ((found = strstr(entry->d_name, key)))
				snprintf(name, NAME_MAX + 1, "%.*s", (int)(found - entry->d_name),
					 entry->d_name);
		if (entries)
			closedir(entries);
		free(path);
	}
	return found;
}

/* The kubelet makes /var/log/pods/NAMESPACE_POD_UID before the pod starts. */
static void name_pod(const char *uid, struct arena *arena, struct jvm_info *info)
{
	char key[POD_UID_LENGTH + 2], entry[NAME_MAX + 1], *pod = entry;

	snprintf(key, sizeof(key), "_%s", uid);
	if (!find_entry("/var/log/pods", key, entry) || !strchr(entry, '_'))
		return;
	info->namespace = name_at(strsep(&pod, "_"), arena);
	info->pod_name = name_at(pod, arena);
}

/*
 * The kubelet's link POD_NAMESPACE_CONTAINER-ID.log appears only after the container has started.
 * Until then, its termination log tells: that is mounted from .../UID/containers/CONTAINER/.
 */
static const char *name_in_pod(int process, const struct cgroup_owner *owner, struct arena *arena)
{
	char key[CONTAINER_ID_LENGTH + 16], entry[NAME_MAX + 1];

	snprintf(key, sizeof(key), "-%s.log", owner->container_id);
	if (find_entry("/var/log/containers", key, entry) && strchr(entry, '_'))
		return name_at(strrchr(entry, '_') + 1, arena);
	snprintf(key, sizeof(key), "/%s/containers/", owner->pod_uid);

	char *mounts = read_all(openat(process, "mountinfo", O_RDONLY | O_CLOEXEC));
	const char *found = strstr(mounts, key);
	const char *name = found ? name_at(found + strlen(key), arena) : NULL;

	free(mounts);
	return name;
}

/* Where `member` ends in the outermost JSON object. Labels and mounts have names too. */
static const char *after_member(const char *json, const char *member)
{
	int depth = 0;

	for (const char *at = json; *at; at++) {
		depth += (*at == '{') - (*at == '}');
		if (*at != '"')
			continue;
		if (depth == 1 && starts_with(at, member))
			return at + strlen(member);
		while (*++at != '"')
			if (!*at || (*at == '\\' && !*++at))
				return NULL;
	}
	return NULL;
}

static const char *name_in_folder(const char *data, const char *id, struct arena *arena)
{
	const char *name = NULL;

	for (size_t i = 0; !name && i < ARRAY_SIZE(roots); i++) {
		char *path = xasprintf("%s%s/containers/%s/config.v2.json", roots[i], data, id);
		char *config = read_all(open_regular_file(AT_FDCWD, path));

		name = name_at(after_member(config, "\"Name\":\"/"), arena);
		free(config);
		free(path);
	}
	return name;
}

/* If Docker's data is elsewhere, the mount of the container's /etc/hostname says where. */
static const char *name_by_docker(int process, const char *id, struct arena *arena)
{
	const char *name = name_in_folder("/var/lib/docker", id, arena);

	if (name)
		return name;

	char *mounts = read_all(openat(process, "mountinfo", O_RDONLY | O_CLOEXEC));
	char *key = xasprintf("/containers/%s/hostname ", id), *end = strstr(mounts, key);

	if (end) {
		*end = '\0';
		name = name_in_folder(strrchr(mounts, ' ') + 1, id, arena);
	}
	free(key);
	free(mounts);
	return name;
}

static const char *argument_after(const char *arguments, const char *option)
{
	for (const char *at = arguments; *at; at += strlen(at) + 1)
		if (!strcmp(at, option))
			return at + strlen(at) + 1;
	return NULL;
}

/* Each of Podman's containers, rootless or not, descends from a `conmon -c ID -n NAME`. */
static const char *name_by_podman(pid_t pid, const char *id, struct arena *arena)
{
	const char *name = NULL;

	for (int i = 0; !name && i < MAX_ANCESTORS && (pid = process_status_of(pid).parent); i++) {
		char comm[32], arguments[4096] = "";
		int ancestor = process_open(pid);

		if (ancestor < 0)
			break;
		process_read(ancestor, "comm", comm, sizeof(comm));
		if (!strcmp(comm, "conmon\n"))
			process_read(ancestor, "cmdline", arguments, sizeof(arguments) - 2);
		close(ancestor);
		if (same_text(argument_after(arguments, "-c"), id))
			name = name_at(argument_after(arguments, "-n"), arena);
	}
	return name;
}

void container_name(int process, struct arena *arena, struct jvm_info *info)
{
	struct cgroup_owner owner = cgroup_owner(info->cgroup);

	if (owner.manager == MANAGER_KUBERNETES) {
		name_pod(owner.pod_uid, arena, info);
		info->container_name = name_in_pod(process, &owner, arena);
	} else if (owner.manager == MANAGER_ENGINE) {
		info->container_name =
			name_by_podman(info->pid, owner.container_id, arena)
				?: name_by_docker(process, owner.container_id, arena);
	}
}

struct jvm_info container_of_process(pid_t pid, struct arena *arena)
{
	struct jvm_info info = {.pid = pid};
	int process = process_open(pid);
	char cgroups[4096];

	if (process < 0)
		return info;
	process_read(process, "cgroup", cgroups, sizeof(cgroups));
	container_identify(cgroups, arena, &info);
	container_name(process, arena, &info);
	close(process);
	return info;
}
