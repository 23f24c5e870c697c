#include "model/jvm_info.h"

static bool names_main(const char *main, const char *name)
{
	size_t length = strlen(name), whole = main ? strlen(main) : 0;

	if (whole < length || !main || strcmp(main + whole - length, name) != 0)
		return false;
	return whole == length ||
	       (strchr("./", main[whole - length - 1]) && strcmp(name, "jar") != 0);
}

static bool names_pod(const struct jvm_info *info, const char *name)
{
	if (info->namespace && starts_with(name, info->namespace) &&
	    name[strlen(info->namespace)] == '/')
		name += strlen(info->namespace) + 1;
	return info->pod_name && starts_with(info->pod_name, name) &&
	       strchr("-", info->pod_name[strlen(name)]);
}

bool jvm_info_answers_to(const struct jvm_info *info, const char *name)
{
	return names_main(info->main, name) || names_pod(info, name) ||
	       same_text(info->pod, name) || same_text(info->container_name, name) ||
	       same_text(info->container, name) || same_text(info->unit, name);
}

struct process_names jvm_info_names(const struct jvm_info *info)
{
	return (struct process_names){info->main, info->namespace, info->pod_name,
				      info->container_name, info->unit};
}

bool jvm_info_flag(const struct jvm_info *info, const char *name, int64_t *value)
{
	for (size_t i = 0; i < info->flag_count; i++) {
		if (same_text(info->flags[i].name, name)) {
			*value = info->flags[i].value;
			return true;
		}
	}
	return false;
}

bool jvm_info_flag_is_set(const struct jvm_info *info, const char *name)
{
	int64_t value;

	return jvm_info_flag(info, name, &value) && value;
}

struct jvm_info *jvm_info_copy(struct arena *arena, const struct jvm_info *info)
{
	struct jvm_info *copy = arena_copy(arena, info, 1, sizeof(*info));
	const char **limits = arena_copy(arena, info->limits, info->limit_count, sizeof(*limits));
	struct jvm_flag *flags = arena_copy(arena, info->flags, info->flag_count, sizeof(*flags));

	copy->version = arena_strdup(arena, info->version);
	copy->obstacle = arena_strdup(arena, info->obstacle);
	copy->main = arena_strdup(arena, info->main);
	copy->container = arena_strdup(arena, info->container);
	copy->pod = arena_strdup(arena, info->pod);
	copy->namespace = arena_strdup(arena, info->namespace);
	copy->pod_name = arena_strdup(arena, info->pod_name);
	copy->container_name = arena_strdup(arena, info->container_name);
	copy->unit = arena_strdup(arena, info->unit);
	copy->cgroup = arena_strdup(arena, info->cgroup);
	for (size_t i = 0; i < info->limit_count; i++)
		limits[i] = arena_strdup(arena, limits[i]);
	for (size_t i = 0; i < info->flag_count; i++)
		flags[i].name = arena_strdup(arena, flags[i].name);
	copy->limits = limits;
	copy->flags = flags;
	return copy;
}
