/* The records in the ring buffer. PIDs and TIDs are those of the tracer's PID namespace. */
#pragma once

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

#define STACK_COPY_BYTES 4096
#define COMM_BYTES 16
#define NAME_BYTES 128
#define CGROUP_PATH_BYTES 1024

/* An `episode` has its kind above this many bits of its ID. */
#define EPISODE_ID_BITS 56

enum record_type {
	RECORD_BEGIN,
	RECORD_SYNC,
	RECORD_END,
	RECORD_BLOCK,
	RECORD_AWAITED,
	RECORD_ARRIVED,
	RECORD_CHECKED,
	RECORD_SWITCH_OUT,
	RECORD_SWITCH_IN,
	RECORD_WAKE,
	RECORD_STATUS,
	RECORD_FILE, /* before the record of the sleep that it explains */
	RECORD_THROTTLE,
	RECORD_RECLAIM,
	RECORD_SIGNAL,
	RECORD_SAMPLE,
	RECORD_NEW_JVM,
	RECORD_TIER_SAMPLE,
	RECORD_INVALIDATION,
	RECORD_UNLOADING,
	RECORD_COUNTERS,
	RECORD_OPERATION,
	RECORD_WORKER,
	RECORD_WAITED,
	RECORD_HELD,
	RECORD_TYPE_COUNT
};

enum record_flags {
	OPENS_WINDOW = 1,
	CLOSES_WINDOW = 2,
};

/* The values of the model's enum episode_kind. */
enum probed_kind {
	PROBED_SAFEPOINT,
	PROBED_HANDSHAKE,
};

/* The values of the model's enum stage. */
enum probed_stage {
	PROBED_NONE,
	PROBED_ARMING,
	PROBED_ARMED,
	PROBED_SYNCHRONIZED,
	PROBED_RELEASED,
};

struct record {
	__u64 time;
	__u32 jvm; /* jvm_config.id; 0: none */
	__u32 tid;
	__u32 lost; /* that JVM's records dropped so far, so that a gap shows where it is */
	__u16 cpu;
	__u8 type, flags;
};

struct identity {
	__u32 ns_tid;
	__u32 born; /* tells apart the threads that have had one TID */
	char comm[COMM_BYTES];
};

enum wait_flags {
	WAIT_ASLEEP = 0x1,
	WAIT_UNINTERRUPTIBLE = 0x2,
	WAIT_STOPPED = 0x4,
	WAIT_TRACED = 0x8,
	WAIT_FROZEN = 0x10,
	WAIT_DEAD = 0x20,
	WAIT_FOR_DISK = 0x40,
	WAIT_IN_RECLAIM = 0x80,
	WAIT_MEMORY_STALL = 0x100,
	WAIT_HALTED = WAIT_STOPPED | WAIT_TRACED | WAIT_FROZEN | WAIT_DEAD,
};

/* Why a task is off its CPU. No flags: it is runnable. */
struct wait {
	__u64 argument;
	__s32 syscall; /* -1: none */
	__u32 flags;
};

struct counters {
	__u64 user_ns, system_ns, stolen_ns;
	__u32 faults, major_faults;
};

struct place {
	__u64 allowed; /* the word of its CPU mask that holds `cpu` */
	__u64 quota_cgroup;
	__u64 queued; /* for this long on that CPU; 0: not known */
	__u32 cpu, migrations;
	__u16 allowed_count;
	__s16 nice;
};

/* On the records' clock; 0 where the JVM has no such stamp. */
struct stamps {
	__u64 begin, sync, cleanup, leave, end;
};

enum operation_form {
	OPERATION_UNKNOWN,
	OPERATION_CODE, /* a VM operation's type, or its vtable */
	OPERATION_TEXT, /* the address of its name */
};

/* What an episode is for. */
struct operation {
	__u64 form, value;
};

struct record_begin {
	struct record head;
	__u64 episode;
	struct identity who;
	struct operation operation;
	/* When its runner got the CPU, if that had no record of its own; else 0. */
	__u64 switched_in;
	struct counters counters;
};

struct record_end {
	struct record head;
	__u64 episode;
	struct operation operation;
	struct stamps stamps;
};

/* SYNC, ARRIVED, CHECKED. */
struct record_mark {
	struct record head;
	__u64 episode;
};

/* BLOCK, AWAITED. A thread that blocks may know only the kind of its episode. */
struct record_thread {
	struct record head;
	__u64 episode;
	struct identity who;
	__u64 java_thread;
	__u64 awaited;
};

struct record_switch_out {
	struct record head;
	struct identity who;
	struct wait wait;
	struct counters counters;
	__u64 ran; /* since it last got a CPU, by the scheduler's own account; 0: not known */
	__u32 stage, yielded;
};

struct record_switch_in {
	struct record head;
	struct identity who;
	struct place place;
	struct counters counters;
};

struct record_wake {
	struct record head;
	struct identity who;
	struct wait wait;
	struct wait waker; /* its system call, where it is a thread of the same process */
	__u32 waker_tid;
	__u32 stage;
	__u32 last_cpu, migrations;
};

struct record_status {
	struct record head;
	struct identity who;
	struct wait wait;
	struct place place;
	struct counters counters;
	__u64 on_cpu, idle_since;
};

enum file_use {
	FILE_DESCRIPTOR,
	FILE_MAPPED,
	FILE_ANONYMOUS,
};

struct record_file {
	struct record head;
	__u64 use;
	__u64 start, end; /* of the mapping */
	__u64 page_entry;
	__u64 inode, mode;
	__u64 file_system; /* its magic number */
	char name[NAME_BYTES];
};

/* Its names from the leaf up, each ended by a 0 byte, then an empty one. */
struct cgroup_path {
	char names[CGROUP_PATH_BYTES + NAME_BYTES];
};

struct record_throttle {
	struct record head;
	__u64 cgroup, begin, end, quota, period, cpu;
	struct cgroup_path path;
};

enum reclaim_kind {
	RECLAIM_HOST,
	RECLAIM_CGROUP,
	RECLAIM_COMPACTION,
};

struct record_reclaim {
	struct record head;
	__u64 begin, kind;
	struct cgroup_path path; /* only with RECLAIM_CGROUP */
};

struct record_signal {
	struct record head;
	__s32 signal;
	__s32 sender; /* 0: the kernel */
	char comm[COMM_BYTES];
};

enum sample_kind {
	SAMPLE_RUNNING,
	SAMPLE_IN_FAULT,
	SAMPLE_LEAVING_VM, /* only its Java frames say where it was */
	/* The rest are of stalls. */
	SAMPLE_OF_WAITER,
	SAMPLE_OF_HOLDER,
};

struct record_sample {
	struct record head;
	__u64 pc, sp, fp, lr, bcp, anchor[3];
	__u64 mounted; /* the java.lang.Thread that runs on it, which may be a virtual one; or 0 */
	__u32 kind, stack_size;
	__u8 stack[STACK_COPY_BYTES];
};
