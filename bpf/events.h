/*
 * What the programs and user space share: the records in the ring buffer, and the requests that
 * user space makes. PIDs and TIDs are those of the tracer's PID namespace.
 */
#pragma once

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

#define MAX_JVMS 512
#define MAX_AWAITED 64 /* watched at one time; more follow as these arrive */
#define STACK_COPY_BYTES 4096
#define VARIABLES_BYTES 128
#define COMM_BYTES 16
#define NAME_BYTES 128
#define CGROUP_PATH_BYTES 1024

/* In a ThreadSafepointState, which vmStructs does not describe. */
#define CALLED_BACK_OFFSET 1 /* JDK 8 and 11 */
#define SAFE_OFFSET 16 /* 1: safe. On 8 and 11 it is the suspend type, where 1 means the same */

#define SUSPEND_CALL_BACK 2 /* that type, for a thread that was found inside the VM */

/* SafepointSynchronize::_state */
#define VM_SYNCHRONIZING 1
#define VM_SYNCHRONIZED 2

enum record_type {
	RECORD_BEGIN,
	RECORD_SYNC,
	RECORD_END,
	RECORD_HANDSHAKE_BEGIN,
	RECORD_HANDSHAKE_END,
	RECORD_BLOCK,
	RECORD_HANDSHAKE_POLL,
	RECORD_AWAITED,
	RECORD_ARRIVED,
	RECORD_CHECKED,
	RECORD_SWITCH_OUT,
	RECORD_SWITCH_IN,
	RECORD_WAKE,
	RECORD_STATUS,
	RECORD_FILE, /* before the record of the sleep that it explains */
	RECORD_CPU_USE,
	RECORD_THROTTLE,
	RECORD_RECLAIM,
	RECORD_STOP_SIGNAL,
	RECORD_SAMPLE,
	RECORD_NEW_JVM,
};

enum record_flags {
	OPENS_WINDOW = 1,
	CLOSES_WINDOW = 2,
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
	__u32 jvm;
	__u32 tid;
	__u32 lost; /* records dropped so far, so that a gap shows where it is */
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

/* On the JVM's clock; 0 where it has no such stamp. */
struct stamps {
	__u64 begin, sync, cleanup, leave, end;
};

struct record_begin {
	struct record head;
	struct identity who;
	__u64 serial;
	__u64 operation; /* a vtable, or a handshake's name */
};

struct record_end {
	struct record head;
	__u64 serial;
	__u64 operation;
	struct stamps stamps;
};

/* BLOCK, HANDSHAKE_POLL, AWAITED. */
struct record_thread {
	struct record head;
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
	__u64 stage;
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
	__u64 on_cpu;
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

struct record_cpu_use {
	struct record head;
	__u64 since;
	__s32 pid, tid;
	char comm[COMM_BYTES]; /* of the process */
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

struct record_stop_signal {
	struct record head;
	__s32 signal, sender;
	char comm[COMM_BYTES];
};

enum sample_kind {
	SAMPLE_RUNNING,
	SAMPLE_IN_FAULT,
	SAMPLE_LEAVING_VM, /* only its Java frames say where it was */
};

struct record_sample {
	struct record head;
	__u64 pc, sp, fp, lr, bcp, anchor[3];
	__u32 kind, stack_size;
	__u8 stack[STACK_COPY_BYTES];
};

/* One JVM's addresses and offsets: see user/jvm/layout.h. */
struct jvm_config {
	__u32 id;
	__u32 stops_by_lock, operation_is_object;
	__s64 clock_offset;
	struct stamps stamps;
	__u64 begin_uptime, uptime_origin;
	__u64 state, operation, thread_list;
	__u64 variables, variables_size; /* a range that holds as many of those as fit */
	__u32 list_length, list_threads;
	__u32 thread_next, thread_os_thread, thread_state, thread_safepoint_state;
	__u32 anchor[3], os_thread_id, state_in_native, state_blocked;
};

struct all_windows {
	__s64 holds; /* of all JVMs together */
	__u64 held_since;
};

#define NEVER_WAKE (1ULL << 40)

/* User space sets these before it sleeps. They are bytes waiting in the ring. */
struct reader {
	__u64 wake_at;
	__u64 patience; /* how much more, where the window stays open */
};

enum request_kind {
	REQUEST_CALIBRATE,
	REQUEST_WATCH, /* starts watching `pid`, or updates its configuration */
	REQUEST_SERIAL,
	REQUEST_FORGET,
	REQUEST_HOLD, /* keeps its window open */
	REQUEST_RELEASE,
	REQUEST_STATUS,	 /* of thread `tid` */
	REQUEST_AWAITED, /* the same, for an awaited `java_thread`, whose `tid` is the JVM's own */
};

struct request {
	__u32 kind, pid, tid;
	__u32 index;	    /* WATCH: an entry below MAX_JVMS that is free, or is this JVM's */
	__u32 key;	    /* WATCH sets it, and the later kinds need it */
	__u32 in_safepoint; /* WATCH: one may be open already */
	__u64 java_thread;
	__u64 serial; /* every kind that needs a key answers with that of the last safepoint */
	struct jvm_config config;
};
