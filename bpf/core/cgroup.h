/* A cgroup's path as the host has it, which /proc would not give from inside a cgroup namespace. */
#pragma once

#include "bpf/jvm.h"

#define CGROUP_DEPTH 16

static __always_inline struct kernfs_node *kernfs_parent(struct kernfs_node *node)
{
	if (bpf_core_field_exists(node->__parent))
		return BPF_CORE_READ(node, __parent);
	return BPF_CORE_READ((struct kernfs_node___plain_parent *)node, parent);
}

static __always_inline void read_cgroup_path(struct cgroup_path *path, struct kernfs_node *node)
{
	u64 length = 0;

	for (int depth = 0; depth < CGROUP_DEPTH; depth++) {
		struct kernfs_node *parent = kernfs_parent(node);

		if (!parent)
			break;
		length += bpf_probe_read_kernel_str(&path->names[length], NAME_BYTES,
						    BPF_CORE_READ(node, name));
		/* Unlike a comparison, a mask gives the verifier one state for every depth. */
		barrier_var(length);
		length &= CGROUP_PATH_BYTES - 1;
		node = parent;
	}
	path->names[length] = 0;
}
