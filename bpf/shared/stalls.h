/* What the stall programs share with user space. bpf/kinds/stall.h explains the mechanism. */
#pragma once

#include "bpf/shared/records.h"
#include "user/jvm/wait_layout.h"

#define FOLLOWED_THREADS 16384 /* of all JVMs together */
#define REMEMBERED_SPANS 8
#define HANDOFF_SLOTS 1024
/* All waits inside the VM count as for one lock: on JDK 8 and 11 nothing tells them apart. */
#define ANY_VM_LOCK 1

enum thread_role {
	THREAD_UNKNOWN,
	THREAD_APPLICATION,
	THREAD_CARRIER, /* of virtual threads */
	THREAD_OF_VM,
	THREAD_COLLECTOR, /* user space tells these from the VM's others */
};

/* What a thread does off its CPU. From DOING_QUEUE on, it may be held up. */
enum doing {
	DOING_NOTHING,
	DOING_IDLE,	 /* it waits for work, or may do */
	DOING_UNSORTED,	 /* a park that is looked into only if it lasts */
	DOING_NAP,	 /* Thread.sleep */
	DOING_PAUSED,	 /* at a safepoint */
	DOING_OWN_QUEUE, /* only in a history: DOING_QUEUE, mostly behind the JVM's own threads */
	DOING_QUEUE,
	DOING_KERNEL,
	DOING_HALTED,
	DOING_PINNED,
	DOING_FUTURE, /* on a semaphore on its own stack, as for a page from ZGC */
	/* From here on, the thread that ends the sleep is the one that it was waiting for. */
	DOING_VM,
	DOING_MONITOR,
	DOING_LOCK,
	DOING_CLASS_INIT,
};

enum thread_state {
	STATE_ON_CPU,
	STATE_RUNNABLE,
	STATE_ASLEEP,
};

struct remembered_span {
	__u64 end; /* 0: an empty entry */
	__u32 microseconds;
	__s16 syscall;
	__u8 doing, unused;
};

/* A thread's last long times off its CPU, in no order. */
struct thread_history {
	struct remembered_span spans[REMEMBERED_SPANS];
};

/* Sleeps and times in a queue that are one wait. */
struct joined_wait {
	__u64 begin, end; /* `end` is where the last one that has ended did */
	/* A monitor's address, or the low bits of an object's; and for the latter its class. */
	__u64 lock, lock_class;
	__u64 mounted;		 /* the virtual thread */
	__u64 queued_ns, own_ns; /* runnable; and of that, behind the JVM's own threads */
	__u64 quota_cgroup;	 /* that has throttled it at some time */
	struct wait sleep;	 /* the first */
	__u32 depth;		 /* of the VM's frames in bytes, which tells its waits apart */
	__u32 cpu;		 /* that it got in the end */
	__u8 doing, before_trace;
	__u8 is_announced; /* user space has been told that it is open */
};

/* How deep in the VM a thread was when it slept with these low bits of its stack pointer. */
struct known_depth {
	__u32 sp, depth;
};

/* The members are in the order of how often they are used. */
struct followed_thread {
	__u32 tid; /* the kernel's own; 0: a free entry */
	__u32 jvm;
	__u64 since; /* it has been in `state` */
	__u8 state, role, doing;
	__u8 wanted_samples;
	__u8 is_waiting; /* `wait` is one that has not been closed yet */
	__u8 has_stack, has_released, next_span;
	__u32 switches; /* the scheduler's count of them, as it last left a CPU */
	__s32 syscall;
	__u64 parker;	    /* the futex on which it parks */
	__u64 object_root;  /* where the JVM refers to its java.lang.Thread */
	__u64 idle_blocker; /* the last object for which it parked that is no lock */
	__u64 ran_ns;
	__u64 found_idle; /* when a park last was */

	__u64 own_queue_ns, other_queue_ns; /* sums, like `ran_ns`, of what no record reports */
	__u64 java_thread, stack_end, mounted_root;
	__u32 stack_size, visible_tid;
	__u8 has_its_turn;			     /* a release has woken it from `wait` */
	__u64 ran_before_gap, gaps_ns, reported_end; /* of `wait` */
	struct known_depth depths[2]; /* one lock of the VM's has two places to sleep */
	struct joined_wait wait;
	struct thread_history history;
} __attribute__((aligned(64)));

/* The last time that a thread released this lock and woke another. */
struct last_handoff {
	__u64 lock, time;
};

struct followed_jvm {
	__u32 id;	      /* 0: its threads are not followed yet */
	__s32 pid;	      /* as the tracer sees it */
	__s64 current_thread; /* from a thread's TLS base to the JVM's pointer to it */
	__s64 stack_credit;   /* how many more stacks may be copied; user space tops it up */
	__u64 unfollowed;     /* switches of threads for which there was no room */
	__u64 reclaim_recorded;
	struct wait_layout layout;
};

struct record_waited {
	struct record head;
	struct identity who;
	struct joined_wait wait; /* with an `end` of 0, it is still open */
	__u64 java_thread;
	__u32 slot;
};

/* The thread has held a lock that others waited for, from `begin` until the record's time. */
struct record_held {
	struct record head;
	struct identity who;
	__u64 lock, begin, java_thread, mounted;
	struct thread_history history;
	/* What it is doing now, where user space asked. */
	struct wait sleep;
	__u64 since;
	__u32 state, doing;
};

enum stall_request_kind {
	STALL_FIND_TLS, /* of the thread that the JVM knows as `tid`, into `address` */
	STALL_ADOPT,	/* that thread, with `address` and `wait` as user space found them */
	STALL_SORT,	/* the thread in `slot`, unsorted since `wait.begin`, is doing `wait` */
	STALL_REPORT,	/* the wait of the thread in `slot`: open, or over but not yet closed */
	STALL_HOLDER,	/* that thread, as the holder of `wait.lock` since `wait.begin` */
	STALL_REGISTERS,
	STALL_IS_FROZEN, /* the VM thread */
};

struct stall_request {
	__u32 kind, key, tid, slot;
	__u64 address;
	struct joined_wait wait;
	__u64 pc, sp, fp, lr, bcp;
};
