/* Facts about a task: its IDs, its state, its saved registers, its place in the scheduler. */
#pragma once

#include "bpf/jvm.h"

#define NICE_0_PRIORITY 120
#define XARRAY_NODE_TAG 2
#define XARRAY_SLOTS 64
#define PID_TREE_DEPTH 4 /* 64^4 is more than the most PIDs there can be */

/* REQUEST_CALIBRATE sets these. */
static struct pid_namespace *tracer_pid_ns;
static u32 tracer_pid_level;
static u32 saved_regs_offset; /* from the base of a kernel stack */

/*
 * A tracepoint's arguments are typed, and can be read with plain loads. A task that was found any
 * other way costs a helper call for each field. `typed` is always a constant.
 */
#define FIELD(typed, pointer, field) ((typed) ? (pointer)->field : BPF_CORE_READ(pointer, field))

/*
 * From 5.15 the current task and a task's registers can be had typed too. Helper calls are most of
 * what these programs cost, the more so where the CPU needs every return guarded.
 */
#define HAS_TYPED_HELPERS bpf_core_enum_value_exists(enum bpf_func_id, BPF_FUNC_task_pt_regs)

#define READ_KERNEL(type, address)                                               \
	({                                                                       \
		type word_;                                                      \
		bpf_probe_read_kernel(&word_, sizeof(word_), (void *)(address)); \
		word_;                                                           \
	})

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

static __always_inline struct upid *upid_at(struct pid *pid, u32 level)
{
	return (void *)pid + bpf_core_field_offset(pid->numbers) +
	       (u64)level * bpf_core_type_size(struct upid);
}

static __always_inline u32 tid_at_level(struct task_struct *task, u32 level, bool typed)
{
	if (!level)
		return FIELD(typed, task, pid);

	struct upid *upid = upid_at(BPF_CORE_READ(task, thread_pid), level);

	return BPF_CORE_READ(upid, nr);
}

/* For a thread of a JVM, which the tracer can always see. */
static __always_inline u32 tid_of(struct task_struct *task, bool typed)
{
	return tid_at_level(task, tracer_pid_level, typed);
}

/* For any task: -1 if it is outside the tracer's PID namespace, 0 for the idle task. */
static __always_inline s32 visible_tid(struct task_struct *task)
{
	s32 tid = BPF_CORE_READ(task, pid);

	if (!tracer_pid_level || !tid)
		return tid;

	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = upid_at(pid, tracer_pid_level);

	if (BPF_CORE_READ(pid, level) < tracer_pid_level ||
	    BPF_CORE_READ(upid, ns) != tracer_pid_ns)
		return -1;
	return BPF_CORE_READ(upid, nr);
}

static __always_inline struct task_struct *task_of(struct pid *pid)
{
	void *link = BPF_CORE_READ(pid, tasks[0].first);
	struct task_struct *task = NULL;

	return link ? link - bpf_core_field_offset(task->pid_links) : NULL;
}

/* Walks the namespace's PID tree: bpf_task_from_pid() is too new, and knows only host PIDs. */
static __always_inline struct task_struct *find_task(struct pid_namespace *ns, u32 tid)
{
	u64 entry = (u64)BPF_CORE_READ(ns, idr.idr_rt.xa_head);

	for (int depth = 0; depth < PID_TREE_DEPTH && (entry & 3) == XARRAY_NODE_TAG; depth++) {
		struct xa_node *node = (void *)(entry - XARRAY_NODE_TAG);
		u64 slot = tid >> (BPF_CORE_READ(node, shift) & 31);

		if (!depth && slot >= XARRAY_SLOTS)
			return NULL;
		entry = READ_KERNEL(u64, (void *)node + bpf_core_field_offset(node->slots) +
						 slot % XARRAY_SLOTS * sizeof(void *));
	}
	return task_of((struct pid *)entry);
}

static __always_inline void read_identity(struct identity *who, struct jvm *jvm,
					  struct task_struct *task, bool typed)
{
	who->ns_tid = tid_at_level(task, jvm->pid_level, typed);
	who->born = FIELD(typed, task, start_time) >> 10;
	if (typed)
		__builtin_memcpy(who->comm, task->comm, sizeof(who->comm));
	else
		bpf_core_read(who->comm, sizeof(who->comm), &task->comm);
}

/* Those of its last entry to the kernel: for a running task, usually the last timer tick. */
static __always_inline void *saved_regs(struct task_struct *task, bool typed)
{
	return (void *)((u64)FIELD(typed, task, stack) + saved_regs_offset);
}

static __always_inline void read_syscall(struct wait *wait, struct task_struct *task, bool typed)
{
	struct saved_syscall saved;

	if (typed && HAS_TYPED_HELPERS) {
		const struct saved_syscall *in_regs =
			(void *)bpf_task_pt_regs(task) + SAVED_SYSCALL_OFFSET;

		saved.argument = in_regs->argument;
		saved.number = in_regs->number;
	} else {
		bpf_probe_read_kernel(&saved, sizeof(saved),
				      saved_regs(task, typed) + SAVED_SYSCALL_OFFSET);
	}
	wait->argument = saved.argument;
	wait->syscall = saved.number;
}

static __always_inline void read_current_syscall(struct wait *wait)
{
	if (HAS_TYPED_HELPERS)
		read_syscall(wait, bpf_get_current_task_btf(), true);
	else
		read_syscall(wait, current_task(), false);
}

static __always_inline u64 current_user_sp(void)
{
	if (HAS_TYPED_HELPERS)
		return REGS_SP((struct pt_regs *)bpf_task_pt_regs(bpf_get_current_task_btf()));
	return READ_KERNEL(u64, &REGS_SP((struct pt_regs *)saved_regs(current_task(), false)));
}

static __always_inline void read_current_identity(struct identity *who, struct jvm *jvm)
{
	if (HAS_TYPED_HELPERS)
		read_identity(who, jvm, bpf_get_current_task_btf(), true);
	else
		read_identity(who, jvm, current_task(), false);
}

/* `ids` is from bpf_get_current_pid_tgid(). */
static __always_inline u32 current_tid(u64 ids)
{
	return tracer_pid_level ? tid_of(current_task(), false) : (u32)ids;
}

static __always_inline bool is_timer_sleep(const struct wait *wait)
{
	return wait->flags == WAIT_ASLEEP &&
	       (wait->syscall == SYSCALL_NANOSLEEP || wait->syscall == SYSCALL_CLOCK_NANOSLEEP);
}

static __always_inline bool is_futex_sleep(const struct wait *wait)
{
	return wait->flags == WAIT_ASLEEP && wait->syscall == SYSCALL_FUTEX;
}

static __always_inline u32 task_state(struct task_struct *task, bool typed)
{
	if (bpf_core_field_exists(task->__state))
		return FIELD(typed, task, __state);
	return FIELD(typed, (struct task_struct___long_state *)task, state);
}

#define TASK_BIT(task, bit) \
	(bpf_core_field_exists((task)->bit) && BPF_CORE_READ_BITFIELD_PROBED(task, bit))

/* By cgroup v2's freezer. */
static __always_inline bool is_frozen(struct task_struct *task, bool typed)
{
	if (typed && HAS_TYPED_HELPERS && bpf_core_field_exists(task->frozen))
		return BPF_CORE_READ_BITFIELD(task, frozen);
	return TASK_BIT(task, frozen);
}

/* Most sleeps are a plain futex or timer, and need no more than this. */
static __always_inline void read_wait(struct wait *wait, struct task_struct *task, bool typed)
{
	u32 state = task_state(task, typed);

	*wait = (struct wait){.syscall = -1};
	if (state == TASK_RTLOCK_WAIT)
		state = TASK_UNINTERRUPTIBLE;
	if (!(state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE | TASK_STOPPED | TASK_TRACED |
		       TASK_DEAD | TASK_FROZEN)))
		return;
	read_syscall(wait, task, typed);
	/* These three bits have the same values in both. */
	wait->flags = WAIT_ASLEEP | (state & (TASK_UNINTERRUPTIBLE | TASK_STOPPED | TASK_TRACED));
	if (state & TASK_DEAD)
		wait->flags |= WAIT_DEAD;
	if ((state & TASK_FROZEN) || (FIELD(typed, task, flags) & PF_FROZEN) ||
	    is_frozen(task, typed))
		wait->flags |= WAIT_FROZEN;
}

static __always_inline struct rq *run_queue(struct task_struct *task, bool typed)
{
	struct cfs_rq *queue = FIELD(typed, task, se.cfs_rq);

	return FIELD(typed, queue, rq);
}

static __always_inline bool has_cpu(struct task_struct *task, bool typed)
{
	struct rq *rq = run_queue(task, typed);

	return FIELD(typed, rq, curr) == task;
}

static __always_inline void read_counters(struct counters *counters, struct task_struct *task,
					  bool typed)
{
	struct rq *rq = run_queue(task, typed);

	counters->user_ns = FIELD(typed, task, utime);
	counters->system_ns = FIELD(typed, task, stime);
	/* The task clock leaves out the hypervisor's and interrupts' time, where it is counted. */
	counters->stolen_ns = FIELD(typed, rq, clock) - FIELD(typed, rq, clock_task);
	counters->major_faults = FIELD(typed, task, maj_flt);
	counters->faults = FIELD(typed, task, min_flt) + counters->major_faults;
}

static __always_inline void read_current_counters(struct counters *counters)
{
	if (HAS_TYPED_HELPERS)
		read_counters(counters, bpf_get_current_task_btf(), true);
	else
		read_counters(counters, current_task(), false);
}

/* Since it joined the queue that it is on, which moving to another resets. 0: not known. */
static __always_inline u64 time_queued(struct task_struct *task, bool typed)
{
	if (!bpf_core_field_exists(task->sched_info.last_queued))
		return 0;

	u64 since = FIELD(typed, task, sched_info.last_queued);
	struct rq *rq = run_queue(task, typed);

	return since ? (FIELD(typed, rq, clock) - since) | 1 : 0;
}

/* For the task that is leaving its CPU. 0 where the kernel does not keep that. */
static __always_inline u64 time_on_cpu(struct task_struct *task)
{
	if (!bpf_core_field_exists(task->sched_info.last_arrival))
		return 0;
	return run_queue(task, true)->clock - task->sched_info.last_arrival;
}

static __always_inline void read_place(struct place *place, struct task_struct *task, u32 cpu,
				       bool typed)
{
	place->cpu = cpu;
	place->nice = (s16)(FIELD(typed, task, static_prio) - NICE_0_PRIORITY);
	place->allowed_count = FIELD(typed, task, nr_cpus_allowed);
	if (typed && cpu < 64)
		place->allowed = task->cpus_ptr->bits[0];
	else
		place->allowed = READ_KERNEL(u64, (u64)FIELD(typed, task, cpus_ptr) +
							  cpu / 64 * sizeof(u64));
	place->quota_cgroup = 0;
	place->migrations = FIELD(typed, task, se.nr_migrations);
	place->queued = time_queued(task, typed);
}
