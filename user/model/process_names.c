#include "model/process_names.h"

bool process_names_same_home(const struct process_names *a, const struct process_names *b)
{
	return same_text(a->namespace, b->namespace) && same_text(a->pod_name, b->pod_name) &&
	       same_text(a->container_name, b->container_name) && same_text(a->unit, b->unit);
}

bool process_names_equal(const struct process_names *a, const struct process_names *b)
{
	return same_text(a->main, b->main) && process_names_same_home(a, b);
}

struct process_names process_names_copy(struct arena *arena, const struct process_names *names)
{
	return (struct process_names){
		.main = arena_strdup(arena, names->main),
		.namespace = arena_strdup(arena, names->namespace),
		.pod_name = arena_strdup(arena, names->pod_name),
		.container_name = arena_strdup(arena, names->container_name),
		.unit = arena_strdup(arena, names->unit),
	};
}
