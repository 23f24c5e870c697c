/*
 * Pods, containers, units and cgroups in sentences, and the settings that give them their limits.
 */
#pragma once

#include "base/text.h"
#include "model/jvm_info.h"

/* " in pod shop/checkout-7d9", " in container db", " in tomcat.service", or nothing. */
void words_home(struct text *out, const struct process_names *names);
/* "pod shop/checkout-7d9, container app". A pod or container with no name goes by its ID. */
void words_whole_home(struct text *out, const struct jvm_info *jvm);
/*
 * The JVM's cgroup, or one above it: "pod shop/checkout-7d9", "container db", "tomcat.service".
 * One that has no such name is `prefix` and its path.
 */
void words_cgroup(struct text *out, const struct jvm_info *jvm, const char *path,
		  const char *prefix);

enum resource {
	RESOURCE_CPU,
	RESOURCE_MEMORY,
	RESOURCE_COUNT
};

/* " (resources.limits.cpu of container app)", " (CPUQuota=)", or nothing. */
void words_limit_setting(struct text *out, const struct jvm_info *jvm, const char *path,
			 enum resource resource);
