/* What the programs copy of a VM operation: its collection, who asked, and its workers' stacks. */
#pragma once

#include "bpf/shared/records.h"

#define ATTACH_THREAD "Attach Listener"
#define GC_MANAGERS 2
#define QUIET_OPERATIONS 8
#define CAUSE_BYTES 48
#define OPERATION_WORDS 16
#define REQUESTER_STACK_BYTES 3584
#define WORKER_FRAMES 32

/* See user/jvm/gc/collector.h. */
struct operation_config {
	__u64 current; /* VMThread::_cur_vm_operation */
	__u64 time_in_operations;
	__u64 last_stat[GC_MANAGERS];
	__u64 cause, heap_used;
	__u32 first_pool, pool_count;
	__u32 samples_workers;
};

/* A manager's last collection. The number is 0 if an earlier record has told of it. */
struct collected {
	__u64 number, before, after, eden_after;
};

/* The process at the other end of the JVM's attach socket. */
struct attach_client {
	__s32 pid; /* 0: none. -1: outside the tracer's PID namespace */
	char comm[COMM_BYTES];
};

/* Comes just before its safepoint's RECORD_END. Its TID is the requester's, or 0. */
struct record_operation {
	struct record head;
	__u64 episode;
	struct collected collected[GC_MANAGERS];
	__u64 heap_used;
	char cause[CAUSE_BYTES];
	__u64 object[OPERATION_WORDS]; /* the start of the VM_Operation */

	struct identity who;
	struct attach_client client;
	__u64 java_thread, anchor[3];
	__u64 stack_start, stack_size;
	__u8 stack[REQUESTER_STACK_BYTES];
};

/* Where a thread ran during a long safepoint. */
struct record_worker {
	struct record head;
	__u64 episode;
	__u64 leaf_caller; /* if the innermost function has no frame of its own */
	__u64 pcs[WORKER_FRAMES];
	__u32 depth;
};
