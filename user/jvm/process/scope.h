/* Which of a host's JVMs are wanted: --namespace and --cgroup. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

/* An empty list allows all. */
struct scope {
	VEC(const char *) namespaces;
	VEC(const char *) cgroups; /* each with all below it */
};

static inline bool scope_is_narrow(const struct scope *scope)
{
	return scope->namespaces.count || scope->cgroups.count;
}

bool scope_has(const struct scope *scope, pid_t pid);
