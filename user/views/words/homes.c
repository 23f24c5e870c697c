#include "views/words/homes.h"

#include "model/cgroup.h"

static const char *const settings[MANAGER_COUNT][RESOURCE_COUNT] = {
	[MANAGER_KUBERNETES] = {"resources.limits.cpu", "resources.limits.memory"},
	[MANAGER_ENGINE] = {"--cpus", "--memory"},
	[MANAGER_SYSTEMD] = {"CPUQuota=", "MemoryMax="},
};

static void add_home(struct text *out, const char *before, const struct process_names *names)
{
	const char *name = names->pod_name ?: names->container_name ?: names->unit;

	if (!name)
		return;
	text_add(out, before);
	text_add(out, names->pod_name ? "pod " : names->container_name ? "container " : "");
	if (names->pod_name && names->namespace) {
		text_add_printable(out, names->namespace);
		text_add(out, "/");
	}
	text_add_printable(out, name);
}

void words_home(struct text *out, const struct process_names *names)
{
	add_home(out, " in ", names);
}

void words_whole_home(struct text *out, const struct jvm_info *jvm)
{
	struct process_names names = jvm_info_names(jvm);

	names.pod_name = names.pod_name ?: jvm->pod;
	names.container_name = names.container_name ?: jvm->container;
	add_home(out, "", &names);
	if (names.pod_name)
		add_home(out, ", ",
			 &(struct process_names){.container_name = names.container_name});
}

void words_cgroup(struct text *out, const struct jvm_info *jvm, const char *path,
		  const char *prefix)
{
	struct cgroup_owner owner = cgroup_owner(path);
	struct process_names names = {.unit = owner.unit};

	if (owner.manager == MANAGER_UNKNOWN)
		return text_addf(out, "%s%s", prefix, path ?: "?");
	if (owner.manager == MANAGER_KUBERNETES) {
		names.pod_name = owner.pod_uid;
		if (same_text(jvm->pod, owner.pod_uid) && jvm->pod_name)
			names = jvm_info_names(jvm);
	} else if (owner.manager == MANAGER_ENGINE) {
		owner.container_id[SHORT_ID_LENGTH] = '\0';
		names.container_name = owner.container_id;
		if (same_text(jvm->container, owner.container_id) && jvm->container_name)
			names.container_name = jvm->container_name;
	}
	add_home(out, "", &names);
}

void words_limit_setting(struct text *out, const struct jvm_info *jvm, const char *path,
			 enum resource resource)
{
	enum manager manager = cgroup_owner(path).manager;

	if (!settings[manager][resource])
		return;
	text_addf(out, " (%s", settings[manager][resource]);
	if (manager == MANAGER_KUBERNETES && jvm->container_name)
		text_addf(out, " of container %s", jvm->container_name);
	text_add(out, ")");
}
