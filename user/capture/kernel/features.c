#include "capture/kernel/features.h"

#include <bpf/btf.h>

#define MAX_NESTING 8

static const struct btf_member *find_member(const struct btf *btf, const char *structure,
					    const char *member)
{
	int id = btf__find_by_name_kind(btf, structure, BTF_KIND_STRUCT);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (int i = 0; type && i < btf_vlen(type); i++)
		if (same_text(btf__name_by_offset(btf, btf_members(type)[i].name_off), member))
			return &btf_members(type)[i];
	return NULL;
}

/* Every kind of lock starts with what it is made of. */
static bool is_sleeping_lock(const struct btf *btf, uint32_t id)
{
	for (int depth = 0; depth < MAX_NESTING; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

		if (!type || !btf_is_composite(type) || !btf_vlen(type))
			break;
		if (starts_with(btf__name_by_offset(btf, type->name_off), "rt_mutex"))
			return true;
		id = btf_members(type)->type;
	}
	return false;
}

static struct kernel_features read_features(const struct btf *btf)
{
	const struct btf_member *ring_lock = find_member(btf, "bpf_ringbuf", "spinlock");

	return (struct kernel_features){
		.has_btf = true,
		/* With PREEMPT_RT, until "bpf: Use raw_spinlock_t in ringbuf". */
		.ring_can_sleep = ring_lock && is_sleeping_lock(btf, ring_lock->type),
		/*
		 * Until "uprobes: travers uprobe's consumer list locklessly under SRCU protection".
		 */
		.uprobes_share_a_lock = find_member(btf, "uprobe_consumer", "next"),
		/* Until "bpf: Eliminate rlimit-based memory accounting infra for bpf maps". */
		.maps_are_locked_memory = find_member(btf, "bpf_map_memory", "pages"),
		.has_group_scheduling = find_member(btf, "sched_entity", "cfs_rq"),
	};
}

const struct kernel_features *kernel_features(void)
{
	static struct kernel_features features;
	struct btf *btf = features.has_btf ? NULL : btf__parse_raw(KERNEL_BTF);

	if (btf)
		features = read_features(btf);
	btf__free(btf);
	return &features;
}
