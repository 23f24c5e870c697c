/* Direct reclaim and compaction. Their tracepoints lie on paths that are slow and rare anyway. */
#pragma once

#include "bpf/core/cgroup.h"
#include "bpf/core/hooks.h"
#include "bpf/core/task.h"
#include "bpf/core/window.h"

/* By the kernel's own TID: when it began. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, u32);
	__type(value, u64);
} reclaiming SEC(".maps");

static __always_inline struct kernfs_node *memory_cgroup(struct task_struct *task)
{
	struct css_set *set = BPF_CORE_READ(task, cgroups);

	if (!bpf_core_enum_value_exists(enum cgroup_subsys_id, memory_cgrp_id))
		return NULL;

	u64 index = bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
	struct cgroup_subsys_state *state = READ_KERNEL(
		void *, (void *)set + bpf_core_field_offset(set->subsys) + index * sizeof(void *));

	return BPF_CORE_READ(state, cgroup, kn);
}

static __always_inline int end_reclaim(enum reclaim_kind kind)
{
	struct jvm *jvm = current_jvm();
	u32 tid = bpf_get_current_pid_tgid();
	u64 *begun = jvm ? bpf_map_lookup_elem(&reclaiming, &tid) : NULL;
	u64 size = kind == RECLAIM_CGROUP ? sizeof(struct record_reclaim)
					  : __builtin_offsetof(struct record_reclaim, path);
	struct record_reclaim *record = NULL;

	if (!begun)
		return 0;
	if (on_every_reclaim(jvm, *begun, bpf_ktime_get_ns()) || window_holds(jvm))
		record = reserve(size, RECORD_RECLAIM, jvm->config.id,
				 tid_of(current_task(), false), bpf_ktime_get_ns());
	if (record) {
		record->begin = *begun;
		record->kind = kind;
		if (kind == RECLAIM_CGROUP)
			read_cgroup_path(&record->path, memory_cgroup(current_task()));
		submit(record);
	}
	bpf_map_delete_elem(&reclaiming, &tid);
	return 0;
}

/* User space attaches these by name, since a kernel may lack any of the tracepoints. */
SEC("raw_tp")
int reclaim_begin(void *ctx)
{
	u32 tid = bpf_get_current_pid_tgid();
	u64 now = bpf_ktime_get_ns();

	if (current_jvm())
		bpf_map_update_elem(&reclaiming, &tid, &now, BPF_ANY);
	return 0;
}

SEC("raw_tp")
int host_reclaim_end(void *ctx)
{
	return end_reclaim(RECLAIM_HOST);
}

SEC("raw_tp")
int cgroup_reclaim_end(void *ctx)
{
	return end_reclaim(RECLAIM_CGROUP);
}

SEC("raw_tp")
int compaction_end(void *ctx)
{
	return end_reclaim(RECLAIM_COMPACTION);
}
