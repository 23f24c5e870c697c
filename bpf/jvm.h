/* The JVMs under trace. Each has one entry, in which every part of the tracer keeps its state. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/core/user_memory.h"
#include "bpf/shared/control.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define FILTER_SIZE 16384
#define MAX_AWAITED 64 /* watched at one time; more follow as these arrive */

/* A thread that an episode is waiting for. */
struct awaited {
	u64 java_thread; /* 0: a free entry */
	struct task_struct *task;
	u64 registers; /* a digest of those last seen */
	u32 tid, looks;
};

/* A class unloading in progress. Written inside safepoints only, by one thread. */
struct unloading {
	u64 timer, unlink_began, purge_began;
	u64 classes, arenas;
	u32 safepoint, outer_phase, first_phase, last_phase;
};

/* The operation of the open safepoint. Only the VM thread writes it. */
struct running_operation {
	u64 longest;		      /* its VM_Operation */
	u64 collections[GC_MANAGERS]; /* the numbers that have been recorded */
	bool has_numbers;
	u64 vtable; /* where the operation is known by that */
	/* JDK 8 and 11. */
	u64 longest_ns;
	u64 last, since, looked;
	u64 time_before;
};

struct jvm {
	struct jvm_config config;
	struct pid_namespace *pid_ns;
	u32 tgid; /* 0: a free entry */
	u32 pid_level;
	u32 vm_thread;
	u64 opened;   /* its window */
	s64 episodes; /* how many it has in `open_episodes` */

	/*
	 * Safepoints. Only the VM thread writes these, but for `vm_awake`: its waker sets that when
	 * it is clear, and the VM thread clears it when it is set, so neither can take or drop a
	 * hold twice.
	 */
	u64 serial, begun, synchronized;
	u64 switched_in; /* the VM thread, as long as no record has told of that run */
	u32 vm_awake, in_safepoint, released;
	u32 variables[VARIABLES_BYTES / 4];

	/* Whom the VM thread waits for, in a safepoint or in a handshake with all threads. */
	u32 scan_done, scan_index, awaited_count;
	u64 scan_next;
	struct awaited awaited[MAX_AWAITED];

	/* The time that quotas have held its cgroups, and when that sum was first seen. */
	u64 throttled_sum, throttles_over_by;

	u32 operating; /* the VM thread left its CPU with every thread stopped */

	struct unloading unloading;
	struct running_operation operation;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_JVMS);
	__type(key, u32);
	__type(value, struct jvm);
} jvms SEC(".maps");

/* From the kernel's own TGID to an index into `jvms`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_JVMS);
	__type(key, u32);
	__type(value, u32);
} jvm_indexes SEC(".maps");

/* By TGID modulo the size. Every context switch reads it, and only user space's requests write. */
static struct {
	u16 count;
	u16 index; /* of the newest, which spares nearly every look-up the hash */
} process_filter[FILTER_SIZE] __attribute__((aligned(CACHE_LINE_BYTES)));

struct jvm_status statuses[MAX_JVMS];

static __always_inline struct jvm_status *status_of(u32 jvm_id)
{
	return &statuses[JVM_INDEX(jvm_id)];
}

static __always_inline u16 may_be_traced(u32 tgid)
{
	return process_filter[tgid % FILTER_SIZE].count;
}

static __always_inline struct jvm *find_jvm(u32 tgid)
{
	if (!may_be_traced(tgid))
		return NULL;

	u32 likely = process_filter[tgid % FILTER_SIZE].index;
	struct jvm *jvm = bpf_map_lookup_elem(&jvms, &likely);

	if (!jvm || jvm->tgid == tgid)
		return jvm;
	likely = tgid;

	u32 *index = bpf_map_lookup_elem(&jvm_indexes, &likely);

	return index ? bpf_map_lookup_elem(&jvms, index) : NULL;
}

static __always_inline struct jvm *current_jvm(void)
{
	return find_jvm(bpf_get_current_pid_tgid() >> 32);
}
