/* How this kernel was built, as far as only its types (BTF) tell. */
#pragma once

#include "base/util.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

struct kernel_features {
	bool has_btf;
	/* Writing a record from inside the scheduler could hang the machine. */
	bool ring_can_sleep;
	/* Attaching or detaching a uprobe holds up every thread that is passing it. */
	bool uprobes_share_a_lock;
	bool maps_are_locked_memory;
	bool has_group_scheduling;
};

const struct kernel_features *kernel_features(void);
