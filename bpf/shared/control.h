/* What user space and the programs share outside the ring: settings, counts and requests. */
#pragma once

#include "bpf/shared/cpus.h"
#include "bpf/shared/findings.h"
#include "bpf/shared/operations.h"

#define MAX_JVMS 512
#define VARIABLES_BYTES 128
#define CACHE_LINE_BYTES 64

/* A JVM's ID is never 0 and never used again, and tells where its entry is. */
#define JVM_ID(ordinal, index) ((ordinal)*MAX_JVMS + (index))
#define JVM_INDEX(id) ((id) % MAX_JVMS)

/* SafepointSynchronize::_state */
#define VM_SYNCHRONIZING 1
#define VM_SYNCHRONIZED 2

/* One JVM's addresses and offsets: see user/jvm/layout.h. */
struct jvm_config {
	__u32 id;
	__u32 stops_by_lock, operation_is_object;
	__s64 clock_offset;
	struct stamps stamps; /* where the JVM keeps them */
	__u64 begin_uptime, uptime_origin;
	__u64 state, operation, thread_list;
	__u64 variables, variables_size; /* a range that holds as many of those as fit */
	__u32 list_length, list_threads;
	__u32 thread_next, thread_os_thread, thread_state, thread_safepoint_state;
	__u32 anchor[3], os_thread_id, state_in_native, state_blocked;
	struct finding_config findings;
	struct operation_config operations;
};

/* What user space reads of a JVM as it runs. No two JVMs write to one cache line. */
struct jvm_status {
	__s64 holds; /* on its window */
	__u32 lost;  /* records */
	/* Bytes: what it has put in the ring, what was read, and how far it may go unasked. */
	__u32 written, read, allowed;
	__u32 stirred; /* one of its application's threads has woken; user space clears it */
	__u32 invalidating_safepoint;
	__u64 invalidated; /* compiled methods, inside safepoints */
	/* User space writes these: types or vtables of operations, inverted so that 0 is none. */
	__u64 quiet[QUIET_OPERATIONS];
} __attribute__((aligned(CACHE_LINE_BYTES)));

#define NEVER_WAKE (1ULL << 40)

/* User space sets these before it sleeps. They are bytes waiting in the ring. */
struct reader {
	__u64 wake_at;
	__u64 patience; /* how much more, where the window stays open */
} __attribute__((aligned(CACHE_LINE_BYTES)));

enum request_kind {
	REQUEST_CALIBRATE,
	REQUEST_WATCH, /* starts watching `pid`, or updates its configuration */
	REQUEST_TURN,  /* who has `cpu` now */
	REQUEST_SERIAL,
	REQUEST_FORGET,
	REQUEST_HOLD, /* keeps its window open, for a safepoint that began before it was watched */
	REQUEST_RELEASE,
	REQUEST_STATUS,	 /* of thread `tid` */
	REQUEST_AWAITED, /* the same, for an awaited `java_thread`, whose `tid` is the JVM's own */
};

struct request {
	__u32 kind, pid, tid, cpu;
	__u32 key; /* WATCH sets it, and the later kinds need it */
	__u64 java_thread;
	__u64 serial; /* every kind that needs a key answers with that of the last safepoint */
	struct turn turn;
	struct jvm_config config;
};
