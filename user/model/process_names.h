/* What people call a process, beyond the kernel's name for it. Any text may be NULL. */
#pragma once

#include "base/arena.h"

struct process_names {
	const char *main; /* of a JVM */
	const char *namespace, *pod_name, *container_name;
	const char *unit; /* of systemd, outside a container */
};

/* Whether both run in one pod, container or unit, or both in none. */
bool process_names_same_home(const struct process_names *a, const struct process_names *b);
bool process_names_equal(const struct process_names *a, const struct process_names *b);
struct process_names process_names_copy(struct arena *arena, const struct process_names *names);
