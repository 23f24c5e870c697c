/* The records of the findings' probes, and what those need to know of a JVM. */
#pragma once

#include "bpf/shared/records.h"

/* The class loading counters are among the first that the JVM creates. */
#define COUNTER_COPY_BYTES 32000
#define PHASE_NAME_BYTES 16

/* Addresses in one JVM; 0 where it has no such thing. */
struct finding_config {
	__u64 safepoint_counter;

	__u64 nmethod_state_offset, dependencies_recorded;
	__u64 compiled_methods, compile_ticks;

	__u64 class_count, arena_deaths;
	__u32 array_data_offset; /* in a GrowableArray */
	__u16 is_jdk_11, samples_tiers;

	__u64 counters_start, counters_top;
};

/* Its `tid` is the kernel's own, and only tells threads apart. */
struct record_tier_sample {
	struct record head;
	__u64 pc;
};

/* The first in a safepoint. The others only add to jvm_status.invalidated. */
struct record_invalidation {
	struct record head;
	__u64 invalidated_before;
	__u64 compiled_methods, compile_ticks;
	__u32 safepoint, dependencies_recorded;
};

/* Its time is when the purge ended. */
struct record_unloading {
	struct record head;
	__u64 unlink_began, purge_began;
	__u64 classes, arenas;
	/* The GC's own stamps, on its own clock. The outer phase may not have ended yet. */
	__s64 unlink_start, unlink_end, outer_end;
	char unlink_name[PHASE_NAME_BYTES];
};

struct record_counters {
	struct record head;
	__u64 size;
	char bytes[COUNTER_COPY_BYTES];
};
