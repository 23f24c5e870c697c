#include "jvm/process/cgroup_root.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "jvm/process/process.h"

#define MAX_DEPTH 12
#define STEP_UP "/.."

static bool has_controller(char *controllers, const char *wanted)
{
	for (const char *name; (name = strsep(&controllers, ","));)
		if (!strcmp(name, wanted))
			return true;
	return false;
}

char *cgroup_of_controller(const char *cgroups, const char *controller)
{
	char *copy = xstrdup(cgroups), *lines = copy, *found = NULL;

	for (char *path; (path = strsep(&lines, "\n"));) {
		strsep(&path, ":");

		char *controllers = strsep(&path, ":");

		if (path && (*controllers ? has_controller(controllers, controller) : !found))
			found = path;
	}
	found = xstrdup(found);
	free(copy);
	return found;
}

static bool steps_up(const char *path)
{
	return starts_with(path, STEP_UP) && strchr("/", path[strlen(STEP_UP)]);
}

const char *cgroup_below_steps(const char *path)
{
	if (!steps_up(path))
		return path;
	while (steps_up(path))
		path += strlen(STEP_UP);
	return path + (*path == '/');
}

static bool lists_this_process(const char *path)
{
	FILE *file = fopen(path, "re");
	bool found = false;

	for (char line[32]; file && !found && fgets(line, sizeof(line), file);)
		found = strtol(line, NULL, 10) == getpid();
	if (file)
		fclose(file);
	return found;
}

/* Our own cgroup's path below the mount, "" at its top. NULL if it is not there. */
static char *find_own_cgroup(const char *mount)
{
	struct text pattern = {0};
	char *found = NULL;

	text_add(&pattern, mount);
	for (int depth = 0; !found && depth <= MAX_DEPTH; depth++, text_add(&pattern, "/*")) {
		char *files = xasprintf("%s/cgroup.procs", pattern.data);
		glob_t matches = {0};

		glob(files, GLOB_NOSORT, NULL, &matches);
		for (size_t i = 0; !found && i < matches.gl_pathc; i++) {
			if (!lists_this_process(matches.gl_pathv[i]))
				continue;
			found = xstrdup(matches.gl_pathv[i] + strlen(mount));
			*strrchr(found, '/') = '\0';
		}
		globfree(&matches);
		free(files);
	}
	text_free(&pattern);
	return found;
}

/* The root of our namespace, as the host writes it. */
static char *find_own_root(void)
{
	bool is_v1 = !access("/sys/fs/cgroup/cpu/tasks", F_OK);
	char *root = find_own_cgroup(is_v1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
	int self = process_open(getpid());
	char cgroups[4096];

	process_read(self, "cgroup", cgroups, sizeof(cgroups));
	close(self);

	char *own = cgroup_of_controller(cgroups, "cpu");
	size_t inside = own && strcmp(own, "/") ? strlen(own) : 0;

	if (root)
		root[strlen(root) - MIN(inside, strlen(root))] = '\0';
	free(own);
	return root;
}

const char *cgroup_from_root(const char *path, struct arena *arena)
{
	static const char *root;

	if (!steps_up(path))
		return arena_strdup(arena, path);
	root = root ?: find_own_root() ?: "";

	const char *below = path, *end = root + strlen(root);

	for (; end && steps_up(below); below += strlen(STEP_UP))
		end = memrchr(root, '/', (size_t)(end - root));
	if (end)
		return arena_printf(arena, "%.*s%s", (int)(end - root), root,
				    end == root && !*below ? "/" : below);
	below = cgroup_below_steps(path);
	return *below ? arena_strdup(arena, below) : NULL;
}
