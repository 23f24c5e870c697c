/*
 * The programs that run all the time: on each context switch, wake-up and move between CPUs. For a
 * thread of a traced JVM they call the hooks, and record the event if that JVM's window is open.
 */
#pragma once

#include "bpf/core/cpus.h"
#include "bpf/core/hooks.h"
#include "bpf/core/spinners.h"

enum half_of_switch {
	SWITCH_OUT = 1,
	SWITCH_IN = 2,
};

static __always_inline void switched_out(struct jvm *jvm, struct task_struct *task,
					 struct wait *wait, u64 now)
{
	complete_wait(wait, jvm, task, true);
	if (!wait->flags)
		check_quota(jvm, task, now, false, true);

	struct reaction reaction = on_switch_out(jvm, task, wait, now);

	if (reaction.is_implied)
		return (void)release_window(jvm);

	struct record_switch_out *record = reserve(sizeof(*record), RECORD_SWITCH_OUT,
						   jvm->config.id, tid_of(task, true), now);

	if (!release_window_for((struct record *)record, jvm, reaction.releases))
		return;
	record->wait = *wait;
	record->stage = reaction.stage;
	record->yielded = !wait->flags && last_call_was_yield(task, true);
	record->ran = time_on_cpu(task);
	read_identity(&record->who, jvm, task, true);
	read_counters(&record->counters, task, true);
	submit_closing(record);
}

static __always_inline void switched_in(struct jvm *jvm, struct task_struct *task,
					bool cpu_was_idle, u64 now)
{
	u64 quota_cgroup = check_quota(jvm, task, now, cpu_was_idle, true);
	struct reaction reaction = on_switch_in(jvm, task, now);
	struct record_switch_in *record =
		reserve(sizeof(*record), RECORD_SWITCH_IN, jvm->config.id, tid_of(task, true), now);

	if (!release_window_for((struct record *)record, jvm, reaction.releases))
		return;
	read_identity(&record->who, jvm, task, true);
	read_counters(&record->counters, task, true);
	read_place(&record->place, task, record->head.cpu, true);
	record->place.quota_cgroup = quota_cgroup;
	submit_closing(record);
}

/* Returns which halves of the switch are to be recorded. */
static __noinline int switched_traced(struct wait *wait, bool preempted, struct task_struct *prev,
				      struct task_struct *next, u64 now)
{
	struct jvm *jvm = find_jvm(prev->tgid);
	int halves = 0;

	if (jvm) {
		/* One that is preempted on its way to sleep has the state set, but is runnable. */
		if (!preempted)
			read_wait(wait, prev, true);
		on_every_switch_out(jvm, prev, wait, now);
		if (window_holds(jvm) && !switch_out_is_implied(jvm, next, now))
			halves = SWITCH_OUT;
	}
	if (next->tgid != prev->tgid)
		jvm = find_jvm(next->tgid);
	if (jvm) {
		on_every_switch_in(jvm, next, prev, now);
		if (window_holds(jvm) && !switch_in_is_implied(jvm, next, now))
			halves |= SWITCH_IN;
	}
	return halves;
}

static __noinline int record_switch(int halves, struct wait *wait, struct task_struct *prev,
				    struct task_struct *next, u64 now)
{
	struct jvm *jvm = find_jvm(prev->tgid);

	if (jvm && (halves & SWITCH_OUT))
		switched_out(jvm, prev, wait, now);
	if (next->tgid != prev->tgid)
		jvm = find_jvm(next->tgid);
	/* The switch-out may have closed the window. */
	if (jvm && (halves & SWITCH_IN) && window_holds(jvm))
		switched_in(jvm, next, !prev->pid, now);
	return 0;
}

/* Those two are apart: the quick return then sets up no frame, and theirs do not add up. */
SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	note_turn(prev);
	if (!(may_be_traced(prev->tgid) | may_be_traced(next->tgid)))
		return 0;

	u64 now = bpf_ktime_get_ns();
	struct wait wait = {.syscall = -1};
	int halves = switched_traced(&wait, preempted, prev, next, now);

	if (halves)
		record_switch(halves, &wait, prev, next, now);
	return 0;
}

static __noinline int woke_in_window(struct jvm *jvm, struct task_struct *task, u64 now)
{
	u64 waker = bpf_get_current_pid_tgid();
	bool is_from_same_jvm = waker >> 32 == (u32)task->tgid;
	struct wait wait = {.syscall = -1}, call = {.syscall = -1};

	if (is_from_same_jvm)
		read_current_syscall(&call);

	struct reaction reaction = on_wake(jvm, task, waker, &call, now);

	if (!has_cpu(task, true))
		read_whole_wait(&wait, jvm, task, true);
	check_quota(jvm, task, now, false, true);

	struct record_wake *record =
		reserve(sizeof(*record), RECORD_WAKE, jvm->config.id, tid_of(task, true), now);

	if (!record)
		return 0;
	record->head.flags = reaction.flags;
	record->stage = reaction.stage;
	record->wait = wait;
	record->waker = call;
	record->waker_tid = is_from_same_jvm ? current_tid(waker) : 0;
	record->last_cpu = run_queue(task, true)->cpu;
	record->migrations = task->se.nr_migrations;
	read_identity(&record->who, jvm, task, true);
	submit(record);
	return 0;
}

/* Not sched_wakeup, which may run on the woken task's CPU and so cannot name the waker. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct jvm *jvm = find_jvm(task->tgid);

	if (!jvm)
		return 0;

	u64 now = bpf_ktime_get_ns();

	on_every_wake(jvm, task, now);
	if (window_holds(jvm) || wake_opens_window(jvm, task))
		woke_in_window(jvm, task, now);
	return 0;
}

/* A waiting thread leaves its queue: the last chance to see which that was, and its quota. */
SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, struct task_struct *task)
{
	struct jvm *jvm = find_jvm(task->tgid);

	if (!jvm || task_state(task, true) == TASK_WAKING)
		return 0;
	if (window_holds(jvm))
		record_status(jvm, (void *)as_number(task, true), jvm->tgid);
	else
		on_every_move(jvm, task);
	return 0;
}
