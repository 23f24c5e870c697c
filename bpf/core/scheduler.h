/* The only two programs that run all the time: on each context switch, and on each wake-up. */
#pragma once

#include "bpf/kinds/handshake.h"

/*
 * Who has a CPU is recorded at most this often. Whoever runs as the time is up stands for all of
 * it, which is a fair sample, and bounds the rate on a host that does little but switch.
 */
#define CPU_USE_GRAIN_NS (200 * NS_PER_US)
#define JUST_OPENED_NS (20 * NS_PER_US)

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u64);
} cpu_use_recorded SEC(".maps");

static __always_inline void note_cpu_use(struct task_struct *task, u64 now)
{
	u32 zero = 0;
	u64 *recorded = bpf_map_lookup_elem(&cpu_use_recorded, &zero);
	u64 since = all_windows.held_since;

	if (!recorded)
		return;
	if (*recorded > since)
		since = *recorded;
	if ((s64)(now - since) < (s64)CPU_USE_GRAIN_NS)
		return;
	*recorded = now;
	record_cpu_use(as_number(task, true), bpf_get_smp_processor_id(), since, now);
}

static __always_inline void switched_out(struct jvm *jvm, struct task_struct *task, bool preempted,
					 u64 now)
{
	u32 tgid = task->tgid, tid = task->pid;
	bool is_vm_thread = tid == jvm->vm_thread;
	struct wait wait = {.syscall = -1};
	u32 stage = PROBED_NONE;

	/* One that is preempted on its way to sleep has the state set already, but is runnable. */
	if (!preempted)
		read_whole_wait(&wait, jvm, task, true);

	bool is_backing_off = is_timer_sleep(&wait);

	if (is_vm_thread && jvm->in_safepoint) {
		stage = follow_safepoint(jvm, now, is_backing_off);

		if (stage == PROBED_ARMED)
			check_awaited(tgid, now - jvm->begun);
	} else if (jvm->handshakes && is_backing_off) {
		check_handshake(tgid, tid, now);
	}
	drop_stale_hold(jvm, tid);
	if (wait.flags & WAIT_DEAD)
		bpf_map_delete_elem(&handshakes, &tid);
	else if (jvm->in_safepoint)
		hold_if_stopped(jvm, tid, now);

	/*
	 * Between operations it waits on a futex. Any other sleep may delay the next request,
	 * except in a JVM that is stopped as a whole, perhaps for days.
	 */
	bool is_idle = is_vm_thread && jvm->vm_awake && stage == PROBED_NONE &&
		       (is_futex_sleep(&wait) || (wait.flags & WAIT_HALTED));

	if (is_idle)
		jvm->vm_awake = false;

	struct record_switch_out *record = reserve(sizeof(*record), RECORD_SWITCH_OUT,
						   jvm->config.id, tid_of(task, true), now);

	if (!release_window_for((struct record *)record, jvm, is_idle))
		return;
	record->wait = wait;
	record->stage = stage;
	record->ran = 0;
	if (bpf_core_field_exists(task->sched_info.last_arrival))
		record->ran = run_queue(task, true)->clock - task->sched_info.last_arrival;
	read_identity(&record->who, jvm, task, true);
	read_counters(&record->counters, task, true);
	submit_closing(record);
}

static __always_inline void switched_in(struct jvm *jvm, struct task_struct *task,
					bool cpu_was_idle, u64 now)
{
	u64 quota_cgroup = check_quota(jvm, task, now, cpu_was_idle, true);
	bool resumes = end_hold(jvm, task->pid);
	struct record_switch_in *record =
		reserve(sizeof(*record), RECORD_SWITCH_IN, jvm->config.id, tid_of(task, true), now);

	if (!release_window_for((struct record *)record, jvm, resumes))
		return;
	read_identity(&record->who, jvm, task, true);
	read_counters(&record->counters, task, true);
	read_place(&record->place, task, record->head.cpu, true);
	record->place.quota_cgroup = quota_cgroup;
	submit_closing(record);
}

/*
 * The VM thread has just been woken, and takes this thread's CPU. Without a record, the thread's
 * next event tells what it has been doing since the window opened, which is as good.
 */
static __always_inline bool makes_way_for_vm_thread(struct jvm *jvm, struct task_struct *next,
						    u64 now)
{
	return (u32)next->pid == jvm->vm_thread && !jvm->in_safepoint && jvm->holds == 1 &&
	       now - jvm->opened < JUST_OPENED_NS;
}

/* Apart from the program, so that its quick return has no frame to set up. */
static __noinline int switched_in_window(bool preempted, struct task_struct *prev,
					 struct task_struct *next)
{
	u64 now = bpf_ktime_get_ns();
	struct jvm *jvm = find_jvm(prev->tgid);

	note_cpu_use(prev, now);
	if (jvm && jvm->holds && !makes_way_for_vm_thread(jvm, next, now))
		switched_out(jvm, prev, preempted, now);
	if (next->tgid != prev->tgid)
		jvm = find_jvm(next->tgid);
	if (jvm && jvm->holds)
		switched_in(jvm, next, !prev->pid, now);
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	if (!all_windows.holds)
		return 0;
	return switched_in_window(preempted, prev, next);
}

static __noinline int woke_in_window(struct task_struct *task)
{
	u32 tgid = task->tgid;
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || (!jvm->holds && (u32)task->pid != jvm->vm_thread))
		return 0;

	u64 waker = bpf_get_current_pid_tgid();
	u64 now = bpf_ktime_get_ns();
	u32 stage = PROBED_NONE;
	u8 flags = 0;
	struct wait wait = {.syscall = -1};

	if ((u32)task->pid == jvm->vm_thread)
		flags = mark_vm_thread_awake(jvm, now);
	if (run_queue(task, true)->curr != task)
		read_whole_wait(&wait, jvm, task, true);

	struct wait waker_call = {.syscall = -1};

	if (waker >> 32 == tgid)
		read_current_syscall(&waker_call);
	/* A timer's interrupt wakes from whatever was running, at any point in its code. */
	if ((u32)waker == jvm->vm_thread && jvm->in_safepoint &&
	    waker_call.syscall == SYSCALL_FUTEX)
		stage = follow_safepoint(jvm, now, false);

	struct record_wake *record =
		reserve(sizeof(*record), RECORD_WAKE, jvm->config.id, tid_of(task, true), now);

	if (!record)
		return 0;
	record->head.flags = flags;
	record->wait = wait;
	record->waker = waker_call;
	record->last_cpu = run_queue(task, true)->cpu;
	record->migrations = task->se.nr_migrations;
	record->waker_tid = 0;
	if (waker >> 32 == tgid)
		record->waker_tid = current_tid(waker);
	record->stage = stage;
	read_identity(&record->who, jvm, task, true);
	submit(record);
	return 0;
}

/* Not sched_wakeup, which may run on the woken task's CPU and so cannot name the waker. */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	if (!(all_windows.holds | vm_thread_filter[(u32)task->pid % FILTER_SIZE]))
		return 0;
	return woke_in_window(task);
}
