/*
 * A GC worker with no work spins and calls sched_yield. With a CPU to itself it never leaves that
 * CPU, so no event tells it from a worker that is busy. This matters only while another worker,
 * which may hold all the work, waits for a CPU. So at the end of such a wait the JVM's running
 * threads are looked at: one that last entered the kernel to yield was idle.
 *
 * But most waits end at a tick, which comes to all CPUs at once and hides that system call. So each
 * tick also notes whether its thread has just been through the scheduler, as a yield is. That sets
 * the run queue's clock, which under a busy thread stands still from one tick to the next.
 */
#pragma once

#include "bpf/core/status.h"

#define WATCHED_CPUS 64
/* Longer than a worker spins between two yields, and well under the shortest tick. */
#define JUST_YIELDED_NS (300 * NS_PER_US)

/* The last thread that got a CPU in a safepoint, by CPU modulo the size. */
static struct watched_cpu {
	struct task_struct *task;
	u64 clock_offset; /* from its run queue's clock to ours */
	u64 last_seen;	  /* at its switch-in, or at a timer: each may have set that clock */
	bool is_yielding;
} __attribute__((aligned(CACHE_LINE_BYTES))) watched_cpus[WATCHED_CPUS];

static __always_inline struct watched_cpu *this_watched_cpu(void)
{
	return &watched_cpus[bpf_get_smp_processor_id() % WATCHED_CPUS];
}

static __always_inline void note_on_cpu(struct task_struct *task, u64 now)
{
	*this_watched_cpu() =
		(struct watched_cpu){task, now - run_queue(task, true)->clock, now, false};
}

/* For the thread that a timer has interrupted. */
static __always_inline void note_timer(u64 now)
{
	struct watched_cpu *cpu = this_watched_cpu();
	struct task_struct *task = current_task();

	if (cpu->task != task)
		return;

	s64 clock_age = now - cpu->clock_offset - BPF_CORE_READ(run_queue(task, false), clock);

	if (now - cpu->last_seen > 2 * JUST_YIELDED_NS)
		cpu->is_yielding = clock_age < (s64)JUST_YIELDED_NS;
	cpu->last_seen = now;
}

static __always_inline bool last_call_was_yield(struct task_struct *task, bool typed)
{
	struct wait call;

	read_syscall(&call, task, typed);
	return call.syscall == SYSCALL_SCHED_YIELD;
}

/* Global, so that it is verified once however often the loop calls it. */
__noinline int record_if_spinning(u32 tgid, u64 slot, u64 since)
{
	if (slot >= WATCHED_CPUS)
		return 0;

	const struct watched_cpu *cpu = &watched_cpus[slot];
	struct task_struct *task = cpu->task;

	/* It may have exited long ago, but then no CPU has it. */
	if (!task || !has_cpu(task, false) || (u32)BPF_CORE_READ(task, tgid) != tgid ||
	    !(cpu->is_yielding || last_call_was_yield(task, false)))
		return 0;
	return record_state((u64)task, tgid, bpf_ktime_get_ns(), 0, since);
}

/* For a thread that gets a CPU in an operation. */
static __always_inline void look_for_spinners(struct task_struct *task, u64 now)
{
	u64 waited = time_queued(task, true);

	if (waited < LONG_WAIT_NS || last_call_was_yield(task, true))
		return;
	for (int slot = 0; slot < WATCHED_CPUS; slot++)
		record_if_spinning(task->tgid, slot, now - waited);
}
