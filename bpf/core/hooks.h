/*
 * What the scheduler's programs tell the kinds of episode, and ask of them. kinds/kinds.h defines
 * these. Each is called only for a thread of a traced JVM, with a typed task, and under a run
 * queue's or the task's lock. The JVM's memory can be read only while the current task is one of
 * its threads: always at a switch-out, never for certain at a switch-in or a wake-up.
 */
#pragma once

#include "bpf/jvm.h"

/* Whether or not the JVM's window is open, and before the hooks below. Keep them cheap. */
static __always_inline void on_every_switch_out(struct jvm *jvm, struct task_struct *task,
						const struct wait *wait, u64 now);
static __always_inline void on_every_switch_in(struct jvm *jvm, struct task_struct *task,
					       struct task_struct *previous, u64 now);
static __always_inline void on_every_wake(struct jvm *jvm, struct task_struct *task, u64 now);
/* Of a thread that waits for a CPU. */
static __always_inline void on_every_move(struct jvm *jvm, struct task_struct *task);
/* For the current thread, which holds no lock. Returns whether the reclaim is to be recorded. */
static __always_inline bool on_every_reclaim(struct jvm *jvm, u64 begin, u64 now);

/* The java.lang.Thread that runs on a JavaThread of the current process, or 0. */
static __always_inline u64 thread_mounted_on(struct jvm *jvm, u64 java_thread);

/* Whether this thread's wake-up takes a hold on the window, so that it is recorded in any case. */
static __always_inline bool wake_opens_window(struct jvm *jvm, struct task_struct *task);

/* What a hook adds to the record of the event. */
struct reaction {
	u8 stage;	 /* enum probed_stage */
	u8 flags;	 /* from a hold that it took */
	bool releases;	 /* a hold, which the caller drops once it has reserved the record */
	bool is_implied; /* a switch-out that needs no record after all */
};

/* The rest are called inside a window only. */
static __always_inline bool switch_out_is_implied(struct jvm *jvm, struct task_struct *next,
						  u64 now);
static __always_inline bool switch_in_is_implied(struct jvm *jvm, struct task_struct *task,
						 u64 now);
static __always_inline struct reaction on_switch_out(struct jvm *jvm, struct task_struct *task,
						     const struct wait *wait, u64 now);
static __always_inline struct reaction on_switch_in(struct jvm *jvm, struct task_struct *task,
						    u64 now);
/* `waker` is the kernel's own TID, and `call` its system call if it is of the same process. */
static __always_inline struct reaction on_wake(struct jvm *jvm, struct task_struct *task, u32 waker,
					       const struct wait *call, u64 now);
