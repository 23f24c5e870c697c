/* What CPU quotas did to a JVM's cgroup during the trace, by the kernel's own counts. */
#include <stdio.h>

#include "capture/part.h"

/* A cgroup may be removed before its JVM's exit is seen: the last reading then stands. */
#define READING_PERIOD_NS (2 * NS_PER_S)

struct throttling {
	int64_t periods, throttled_periods, ns;
};

/* The JVM's cgroup or an ancestor of it, where that one has a quota or may be given one. */
struct level {
	char *directory;
	const char *cgroup; /* the end of `directory` */
	struct throttling first, last;
	int64_t quota_ns, period_ns;
};

struct quotas {
	VEC(struct level) levels;
	int64_t read_ns;
	bool any_applies;
};

/* Version 1's controller first: where it is mounted, version 2 has no quotas. */
static const char *const mounts[] = {"/sys/fs/cgroup/cpu", "/sys/fs/cgroup"};

/* Leaves an empty text where there is no such file. */
static const char *read_file(const char *directory, const char *name, char *text, size_t size)
{
	char *path = xasprintf("%s/%s", directory, name);
	FILE *file = fopen(path, "re");

	text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
	if (file)
		fclose(file);
	free(path);
	return text;
}

static int64_t number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? strtoll(found + strlen(key), NULL, 10) : 0;
}

static void read_limit(struct level *level)
{
	char text[64];
	int64_t quota_us =
		number_after(read_file(level->directory, "cpu.max", text, sizeof(text)), "");
	int64_t period_us = number_after(text, " ");

	if (!period_us) {
		quota_us = number_after(
			read_file(level->directory, "cpu.cfs_quota_us", text, sizeof(text)), "");
		period_us = number_after(
			read_file(level->directory, "cpu.cfs_period_us", text, sizeof(text)), "");
	}
	/* One that has been lifted keeps the figures that it throttled under. */
	if (quota_us > 0 && period_us > 0) {
		level->quota_ns = quota_us * NS_PER_US;
		level->period_ns = period_us * NS_PER_US;
	}
}

/* Returns whether the CPU controller is there. */
static bool read_level(struct level *level)
{
	char text[1024];

	if (!strstr(read_file(level->directory, "cpu.stat", text, sizeof(text)), "nr_periods "))
		return false;
	level->last = (struct throttling){
		.periods = number_after(text, "nr_periods "),
		.throttled_periods = number_after(text, "nr_throttled "),
		.ns = number_after(text, "throttled_time ") +
		      number_after(text, "throttled_usec ") * NS_PER_US,
	};
	if (level->last.periods)
		read_limit(level);
	return true;
}

static void add_level(struct quotas *quotas, const char *mount, const char *cgroup, int length)
{
	struct level level = {.directory = xasprintf("%s%.*s", mount, length, cgroup)};

	if (!read_level(&level))
		return free(level.directory);
	/* A container's own cgroup is the root of what it sees. */
	level.cgroup = length ? level.directory + strlen(mount) : "/";
	level.first = level.last;
	quotas->any_applies |= level.last.periods > 0;
	*vec_push(&quotas->levels) = level;
}

static void announced(struct target *target)
{
	const char *cgroup = jvm_describe(target->jvm)->cgroup;
	struct quotas *quotas = target->quotas = xcalloc(1, sizeof(*quotas));

	quotas->read_ns = target->attached_ns;
	/* If its path is known only in part, what is mounted may be the tracer's own quota. */
	if (!cgroup || *cgroup != '/')
		return;
	for (size_t i = 0; i < ARRAY_SIZE(mounts) && !quotas->levels.count; i++)
		for (int length = strcmp(cgroup, "/") ? (int)strlen(cgroup) : 0; length >= 0;
		     length--)
			if (cgroup[length] == '/' || !cgroup[length])
				add_level(quotas, mounts[i], cgroup, length);
}

static void poll_quotas(struct target *target, int64_t now)
{
	struct quotas *quotas = target->quotas;

	if (!quotas->any_applies || now - quotas->read_ns < READING_PERIOD_NS)
		return;
	quotas->read_ns = now;
	vec_each(level, &quotas->levels)
		if (level->last.periods)
			read_level(level);
}

static void leave(struct target *target, struct event_jvm_gone *gone)
{
	int64_t most_ns = -1;

	gone->throttled_ns = NS_UNKNOWN;
	vec_each(level, &target->quotas->levels) {
		read_level(level);
		if (!level->last.periods)
			continue;

		int64_t ns = MAX(level->last.ns - level->first.ns, 0);

		gone->throttled_ns = MAX(gone->throttled_ns, 0) + ns;
		if (ns <= most_ns || !level->quota_ns)
			continue;
		most_ns = ns;
		gone->periods = MAX(level->last.periods - level->first.periods, 0);
		gone->throttled_periods =
			MAX(level->last.throttled_periods - level->first.throttled_periods, 0);
		gone->quota_ns = level->quota_ns;
		gone->period_ns = level->period_ns;
		gone->quota_cgroup = level->cgroup;
	}
}

static void free_quotas(struct target *target)
{
	if (!target->quotas)
		return;
	vec_each(level, &target->quotas->levels)
		free(level->directory);
	vec_free(&target->quotas->levels);
	free(target->quotas);
}

const struct part quota_part = {
	.announced = announced, .poll = poll_quotas, .leave = leave, .free = free_quotas};
