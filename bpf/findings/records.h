/* What findings.bpf.c and user space share. */
#pragma once

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

#define FINDING_JVMS 512
#define FINDING_NAMESPACES 64
#define FINDING_RING_BYTES (128 << 10)
/* The class loading counters are among the first that the JVM creates. */
#define COUNTER_COPY_BYTES 32000
#define PHASE_NAME_BYTES 16

/* A process, by a PID namespace's inode and its PID there. */
struct finding_key {
	__u32 pid_namespace, pid;
};

/* Addresses in one JVM; 0 where it has no such thing. */
struct finding_config {
	__u32 id;
	__u32 sampled;
	__u64 safepoint_state, safepoint_counter;

	__u64 nmethod_state_offset, dependencies_recorded;
	__u64 compiled_methods, compile_ticks;

	__u64 class_count, arena_deaths;
	__u32 array_data_offset; /* in a GrowableArray */
	__u32 is_jdk_11;

	__u64 counters_start, counters_top;
};

enum finding_record_type {
	FINDING_SAMPLE,
	FINDING_INVALIDATION,
	FINDING_UNLOADING,
	FINDING_COUNTERS,
};

struct finding_record {
	__u32 type, id;
	__u64 time;
};

struct finding_sample {
	struct finding_record head;
	__u64 pc;
	__u32 tid, cpu;
};

/* The first in a safepoint. The others only add to finding_state.invalidated. */
struct finding_invalidation {
	struct finding_record head;
	__u64 invalidated_before;
	__u64 compiled_methods, compile_ticks;
	__u32 safepoint, dependencies_recorded;
};

/* Its time is when the purge ended. */
struct finding_unloading {
	struct finding_record head;
	__u64 unlink_began, purge_began;
	__u64 classes, arenas;
	/* The GC's own stamps, on its own clock. The outer phase may not have ended yet. */
	__s64 unlink_start, unlink_end, outer_end;
	char unlink_name[PHASE_NAME_BYTES];
};

struct finding_counters {
	struct finding_record head;
	__u64 size;
	char bytes[COUNTER_COPY_BYTES];
};

/* Written inside safepoints only, by one thread. */
struct finding_state {
	__u64 invalidated;
	__u32 invalidating_safepoint, unloading_safepoint;

	__u64 timer, unlink_began, purge_began;
	__u64 classes, arenas;
	__u32 outer_phase, first_phase, last_phase;
};
