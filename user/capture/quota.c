#include "capture/quota.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/cause.h"

/* Version 1's controller first: where it is mounted, version 2 has no quotas. */
static const char *const mounts[] = {"/sys/fs/cgroup/cpu", "/sys/fs/cgroup"};

static int64_t read_throttled_ns(const char *mount, const char *cgroup, int length)
{
	char *path = xasprintf("%s%.*s/cpu.stat", mount, length, cgroup);
	FILE *file = fopen(path, "re");
	int64_t periods = 0, ns = 0;
	char key[64], value[32];

	free(path);
	if (!file)
		return NS_UNKNOWN;
	while (fscanf(file, "%63s %31s", key, value) == 2) {
		if (!strcmp(key, "nr_periods"))
			periods = strtoll(value, NULL, 10);
		else if (!strcmp(key, "throttled_time"))
			ns = strtoll(value, NULL, 10);
		else if (!strcmp(key, "throttled_usec"))
			ns = strtoll(value, NULL, 10) * NS_PER_US;
	}
	fclose(file);
	return periods ? ns : NS_UNKNOWN;
}

int64_t quota_throttled_ns(const char *cgroup)
{
	int64_t total = NS_UNKNOWN;

	/* Outside the tracer's cgroup namespace, what is mounted may be the tracer's own quota. */
	if (!cgroup || starts_with(cgroup, "/.."))
		return NS_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(mounts) && total == NS_UNKNOWN; i++) {
		/* A container's own cgroup is the root of what it sees. */
		for (int length = strcmp(cgroup, "/") ? (int)strlen(cgroup) : 0; length >= 0;
		     length--) {
			int64_t ns = NS_UNKNOWN;

			if (cgroup[length] == '/' || !cgroup[length])
				ns = read_throttled_ns(mounts[i], cgroup, length);
			if (ns != NS_UNKNOWN)
				total = MAX(total, 0) + ns;
		}
	}
	return total;
}
