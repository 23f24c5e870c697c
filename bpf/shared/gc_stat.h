/* HotSpot's GCStatInfo and MemoryUsage, the same from JDK 8 on. Shared with user space. */
#pragma once

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

/* Eden, the survivors and the old generation. */
#define MAX_HEAP_POOLS 3

struct gc_stat_info {
	__u64 number, start, end;
	__u64 before, after; /* each points to a struct memory_usage for every pool of the JVM */
	__u32 pool_count;
};

struct memory_usage {
	__u64 initial, used, committed, max;
};
