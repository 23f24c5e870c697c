#include "jvm/process/scope.h"

#include "base/diag.h"
#include "jvm/process/container_names.h"

/* One that does not start with a slash may be at any depth, as "tomcat.service" is. */
static bool is_within(const char *path, const char *wanted)
{
	size_t length = strlen(wanted);

	while (length && wanted[length - 1] == '/')
		length--;
	for (const char *at = path; at; at = *wanted == '/' ? NULL : strchr(at, '/')) {
		at += *wanted != '/' && *at == '/';
		if (!strncmp(at, wanted, length) && strchr("/", at[length]))
			return true;
	}
	return false;
}

static bool has_cgroup(const struct scope *scope, const struct jvm_info *info)
{
	vec_each(wanted, &scope->cgroups)
		if (is_within(info->cgroup, *wanted) || same_text(info->unit, *wanted))
			return true;
	return !scope->cgroups.count;
}

static bool has_namespace(const struct scope *scope, const struct jvm_info *info)
{
	static bool has_warned;

	vec_each(wanted, &scope->namespaces)
		if (same_text(info->namespace, *wanted))
			return true;
	if (scope->namespaces.count && info->pod && !info->namespace && !has_warned) {
		has_warned = true;
		diag_warn(
			"--namespace leaves out pid %d, and all others whose pods are not in /var/log/pods: mount that folder of the host",
			info->pid);
	}
	return !scope->namespaces.count;
}

bool scope_has(const struct scope *scope, pid_t pid)
{
	if (!scope_is_narrow(scope))
		return true;

	struct arena arena = {0};
	struct jvm_info info = container_of_process(pid, &arena);
	bool has = has_cgroup(scope, &info) && has_namespace(scope, &info);

	arena_free(&arena);
	return has;
}
