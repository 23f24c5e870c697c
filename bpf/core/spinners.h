/*
 * A GC worker with no work spins and calls sched_yield. With a CPU to itself it never leaves that
 * CPU, so no event tells it from a worker that is busy. This matters only while another worker,
 * which may hold all the work, waits for a CPU. So at the end of such a wait the JVM's running
 * threads are looked at: one that last entered the kernel to yield was idle.
 */
#pragma once

#include "bpf/core/status.h"

static __always_inline bool last_call_was_yield(struct task_struct *task, bool typed)
{
	struct wait call;

	read_syscall(&call, task, typed);
	return call.syscall == SYSCALL_SCHED_YIELD;
}

/* Global, so that it is verified once however often the loop calls it. */
__noinline int record_if_spinning(u32 tgid, u64 slot, u64 since)
{
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || slot >= WATCHED_CPUS)
		return 0;

	struct task_struct *task = jvm->last_on_cpu[slot];

	/* It may have exited long ago, but then no CPU has it. */
	if (!task || BPF_CORE_READ(task, se.cfs_rq, rq, curr) != task ||
	    (u32)BPF_CORE_READ(task, tgid) != tgid || !last_call_was_yield(task, false))
		return 0;
	return record_state((u64)task, tgid, bpf_ktime_get_ns(), 0, since);
}

/* For a thread that gets a CPU in an operation. */
static __always_inline void look_for_spinners(struct jvm *jvm, struct task_struct *task, u64 now)
{
	u64 waited = time_queued(task, true);

	if (waited < LONG_WAIT_NS || last_call_was_yield(task, true))
		return;
	for (int slot = 0; slot < WATCHED_CPUS; slot++)
		record_if_spinning(task->tgid, slot, now - waited);
}

static __always_inline void note_on_cpu(struct jvm *jvm, struct task_struct *task)
{
	jvm->last_on_cpu[bpf_get_smp_processor_id() % WATCHED_CPUS] = task;
}
