#include "jvm/process/memory_limit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "jvm/process/process.h"

/* Version 1 writes "no limit" as a number near 2^63. */
#define NO_LIMIT (INT64_C(1) << 50)

/* Version 1's controller first: where it is mounted, version 2 has no limits. */
static const struct hierarchy {
	const char *line, *mount, *file;
} hierarchies[] = {
	{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
	{"0::", "/sys/fs/cgroup", "memory.max"},
};

/* Closes `fd`. */
static int64_t read_limit(int fd)
{
	char text[32] = "";

	if (fd < 0)
		return NO_LIMIT;

	int64_t bytes = read(fd, text, sizeof(text) - 1) > 0 ? strtoll(text, NULL, 10) : 0;

	close(fd);
	return bytes > 0 ? MIN(bytes, NO_LIMIT) : NO_LIMIT;
}

/* The root is left out: in a container, it is the tracer's own cgroup. */
static int64_t lowest_above(const struct hierarchy *hierarchy, const char *cgroup)
{
	int64_t lowest = NO_LIMIT;

	for (int length = (int)strcspn(cgroup, "\n"); length > 1; length--) {
		if (cgroup[length] != '/' && cgroup[length] != '\n' && cgroup[length])
			continue;

		char *path =
			xasprintf("%s%.*s/%s", hierarchy->mount, length, cgroup, hierarchy->file);
		int64_t limit = read_limit(open_regular_file(AT_FDCWD, path));

		lowest = MIN(lowest, limit);
		free(path);
	}
	return lowest;
}

/* A container sees its own cgroup at the top, even where the tracer cannot see it at all. */
static int64_t seen_from_inside(int process, const struct hierarchy *hierarchy)
{
	char *path = xasprintf("%s/%s", hierarchy->mount, hierarchy->file);
	int64_t limit = read_limit(process_open_file(process, path));

	free(path);
	return limit;
}

int64_t memory_limit_bytes(int process, const char *cgroups)
{
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
		const char *line = strstr(cgroups, hierarchies[i].line);

		if (!line)
			continue;

		const char *cgroup = line + strlen(hierarchies[i].line);
		int64_t above = starts_with(cgroup, "/..") ? NO_LIMIT
							   : lowest_above(&hierarchies[i], cgroup);
		int64_t inside = seen_from_inside(process, &hierarchies[i]);

		return MIN(above, inside) < NO_LIMIT ? MIN(above, inside) : 0;
	}
	return 0;
}
