/* What user space asks about followed threads, and the timer by which it samples running ones. */
#pragma once

#include "bpf/kinds/stall.h"

/* A thread that has run this long since its last sleep is not about to go on with that wait. */
#define SURELY_OVER_NS (4 * LONGEST_GAP_NS)

struct stall_request stall_request;

/* NULL unless it is that JVM's: the TID may have come from the JVM's memory. */
static __always_inline struct task_struct *find_task_of(struct jvm *jvm, struct pid_namespace *ns,
							u32 tid)
{
	struct task_struct *task = find_task(ns, tid);

	return task && (u32)BPF_CORE_READ(task, tgid) == jvm->tgid ? task : NULL;
}

/* A thread that has not left a CPU since the trace began, and may never. */
static __always_inline int adopt(struct jvm *jvm, struct task_struct *task, u64 now)
{
	u32 id = jvm->config.id;
	struct followed_thread *thread = thread_in(search_slot(id, BPF_CORE_READ(task, pid)));
	struct wait wait;

	if (thread) {
		thread->java_thread = stall_request.address;
		return 0;
	}
	read_wait(&wait, task, false);
	thread = thread_in(follow_thread((u64)task, id, now));
	if (!thread)
		return 1;
	thread->java_thread = stall_request.address;
	thread->role = THREAD_APPLICATION;
	thread->switches = switch_count(task, false);
	thread->syscall = wait.syscall;
	thread->doing = !wait.flags		? DOING_QUEUE
			: is_futex_sleep(&wait) ? stall_request.wait.doing
						: sort_in_kernel(&wait);
	if (thread->doing > DOING_QUEUE) {
		begin_wait(thread, thread->doing, now);
		thread->wait.before_trace = stall_request.wait.before_trace;
		thread->wait.sleep = wait;
		thread->wait.lock = stall_request.wait.lock;
		thread->wait.lock_class = stall_request.wait.lock_class;
		thread->wait.mounted = stall_request.wait.mounted;
	}
	if (!has_cpu(task, false))
		thread->state = wait.flags ? STATE_ASLEEP : STATE_RUNNABLE;
	return 0;
}

static __always_inline int take_sorted_park(struct followed_thread *thread)
{
	const struct joined_wait *found = &stall_request.wait;

	if (thread->state != STATE_ASLEEP || thread->since != found->begin)
		return 1;
	set_sorted_park(thread, found->doing,
			&(struct sorted_sleep){found->lock, found->lock_class, 0});
	return 0;
}

static __always_inline int report(struct followed_thread *thread, struct task_struct *task, u64 now)
{
	u32 slot = stall_request.slot;
	u64 ran_ns = thread->ran_ns + (thread->state == STATE_ON_CPU ? now - thread->since : 0);
	bool is_off_cpu = thread->state != STATE_ON_CPU;

	/* The entry is behind where the kernel has skipped a program. */
	if (is_off_cpu && (has_cpu(task, false) || thread->switches != switch_count(task, false)))
		return 1;
	if (thread->is_waiting && !(is_off_cpu && is_in_wait(thread)) &&
	    (s64)(ran_ns - thread->ran_before_gap) >= (s64)SURELY_OVER_NS &&
	    is_worth_reporting(thread))
		return report_wait(slot, (u64)task, now, false);
	if (thread->state == STATE_RUNNABLE && !is_in_wait(thread) && stall_request.wait.doing) {
		close_wait(thread, slot, (u64)task, now);
		begin_wait(thread, DOING_QUEUE, thread->since);
		thread->wait.cpu = BPF_CORE_READ(run_queue(task, false), cpu);
	}
	if (!thread->is_waiting)
		return 1;
	if (thread->wait.doing == DOING_KERNEL && thread->state == STATE_ASLEEP)
		thread->wait.sleep.flags |=
			explain_sleep((u64)task, thread->jvm, thread->wait.sleep.syscall,
				      thread->wait.sleep.argument);
	return report_wait(slot, (u64)task, now, true);
}

static __always_inline int describe_holder(struct jvm *jvm, struct followed_thread *thread,
					   struct task_struct *task, u64 now)
{
	u64 lock = stall_request.wait.lock;
	struct wait sleep = {.syscall = -1};

	if (thread->state == STATE_ASLEEP)
		read_whole_wait(&sleep, jvm, task, false);
	report_hold(jvm, thread, task, lock,
		    held_since(thread->jvm, lock, stall_request.wait.begin), now, &sleep,
		    stall_request.wait.mounted);
	return 0;
}

static __always_inline int read_registers(struct task_struct *task)
{
	const struct pt_regs *regs = copy_saved_regs(task);

	if (!regs)
		return 1;
	stall_request.pc = REGS_PC(regs);
	stall_request.sp = REGS_SP(regs);
	stall_request.fp = REGS_FP(regs);
	stall_request.lr = REGS_LR(regs);
	stall_request.bcp = REGS_BCP(regs);
	return 0;
}

static __always_inline int ask_about_thread(struct jvm *jvm, u64 now)
{
	struct followed_thread *thread = thread_in(stall_request.slot);
	struct task_struct *task =
		thread ? find_task_of(jvm, tracer_pid_ns, thread->visible_tid) : NULL;

	if (!thread || !task)
		return 1;
	if (stall_request.kind == STALL_SORT)
		return take_sorted_park(thread);
	if (stall_request.kind == STALL_REPORT)
		return report(thread, task, now);
	if (stall_request.kind == STALL_HOLDER)
		return describe_holder(jvm, thread, task, now);
	return read_registers(task);
}

/* Returns 0 when done, or for yes. */
SEC("raw_tp")
int stall_control(void *ctx)
{
	struct jvm *jvm = find_jvm(stall_request.key);
	u32 kind = stall_request.kind;
	u64 now = bpf_ktime_get_ns();
	struct wait wait;

	if (!jvm)
		return 1;
	if (kind != STALL_FIND_TLS && kind != STALL_ADOPT && kind != STALL_IS_FROZEN)
		return ask_about_thread(jvm, now);

	struct task_struct *task = find_task_of(
		jvm, kind == STALL_IS_FROZEN ? tracer_pid_ns : jvm->pid_ns, stall_request.tid);

	if (!task)
		return 1;
	if (kind == STALL_ADOPT)
		return adopt(jvm, task, now);
	stall_request.address = FIELD(false, task, TLS_BASE_FIELD);
	read_wait(&wait, task, false);
	return kind == STALL_IS_FROZEN && !(wait.flags & WAIT_FROZEN);
}

/*
 * Every kernel's tick is a timer, and has just saved the registers of the thread that it hit. This
 * is attached only while a running thread holds others up.
 */
SEC("raw_tp")
int stall_timer(void *ctx)
{
	u64 ids = bpf_get_current_pid_tgid();
	struct jvm *jvm = find_jvm(ids >> 32);
	u32 slot;
	struct followed_thread *thread = jvm ? find_thread(jvm->config.id, ids, &slot) : NULL;

	if (thread && thread->wanted_samples) {
		thread->wanted_samples--;
		copy_stack(slot, bpf_get_current_task(), SAMPLE_OF_HOLDER);
	}
	return 0;
}
