/* Where each kind of episode meets the scheduler: a line for each in the hooks that it needs. */
#pragma once

#include "bpf/core/hooks.h"
#include "bpf/core/spinners.h"
#include "bpf/kinds/handshake.h"
#include "bpf/kinds/safepoint.h"
#include "bpf/kinds/stall_requests.h"
#include "bpf/kinds/vm_thread.h"

static __always_inline void on_every_switch_out(struct jvm *jvm, struct task_struct *task,
						const struct wait *wait, u64 now)
{
	stall_switch_out(jvm, task, wait, now);
}

static __always_inline void on_every_switch_in(struct jvm *jvm, struct task_struct *task,
					       struct task_struct *previous, u64 now)
{
	stall_switch_in(jvm, task, previous, now);
}

static __always_inline void on_every_wake(struct jvm *jvm, struct task_struct *task, u64 now)
{
	stall_wake(jvm, task, now);
}

static __always_inline void on_every_move(struct jvm *jvm, struct task_struct *task)
{
	stall_move(jvm, task);
}

static __always_inline bool on_every_reclaim(struct jvm *jvm, u64 begin, u64 now)
{
	return stall_reclaimed(jvm, begin, now);
}

static __always_inline u64 thread_mounted_on(struct jvm *jvm, u64 java_thread)
{
	const struct wait_layout *layout = &followed_jvm_of(jvm->config.id)->layout;

	return layout->mounted ? read_root(layout, READ_USER(u64, java_thread + layout->mounted))
			       : 0;
}

static __always_inline bool wake_opens_window(struct jvm *jvm, struct task_struct *task)
{
	return is_vm_thread(jvm, task->pid);
}

static __always_inline bool switch_out_is_implied(struct jvm *jvm, struct task_struct *next,
						  u64 now)
{
	return vm_thread_starts(jvm, next, now);
}

static __always_inline bool switch_in_is_implied(struct jvm *jvm, struct task_struct *task, u64 now)
{
	return defer_switch_in(jvm, task, now);
}

static __always_inline struct reaction on_switch_out(struct jvm *jvm, struct task_struct *task,
						     const struct wait *wait, u64 now)
{
	struct reaction reaction = {0};
	u32 tgid = task->tgid, tid = task->pid;

	if (is_vm_thread(jvm, tid) && jvm->in_safepoint)
		reaction.stage = safepoint_runner_leaves(jvm, tgid, wait, now);
	else if (jvm->episodes)
		handshake_thread_leaves(tgid, tid, wait, now);
	if (is_vm_thread(jvm, tid)) {
		jvm->operating = reaction.stage == PROBED_SYNCHRONIZED;
		jvm->switched_in = 0;
	}
	stopped_thread_leaves(jvm, tid, wait, now);
	reaction.releases = reaction.stage == PROBED_NONE && vm_thread_goes_idle(jvm, tid, wait);
	reaction.is_implied = reaction.releases && closes_brief_window(jvm, now);
	return reaction;
}

static __always_inline struct reaction on_switch_in(struct jvm *jvm, struct task_struct *task,
						    u64 now)
{
	if (jvm->in_safepoint && jvm->operating)
		look_for_spinners(task, now);
	if (jvm->in_safepoint)
		note_on_cpu(task, now);
	return (struct reaction){.releases = end_hold(jvm, task->pid)};
}

static __always_inline struct reaction on_wake(struct jvm *jvm, struct task_struct *task, u32 waker,
					       const struct wait *call, u64 now)
{
	struct reaction reaction = {0};

	if (is_vm_thread(jvm, task->pid))
		reaction.flags = mark_vm_thread_awake(jvm, now);
	if (is_vm_thread(jvm, waker) && jvm->in_safepoint)
		reaction.stage = safepoint_runner_wakes_another(jvm, call, now);
	return reaction;
}
