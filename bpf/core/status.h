/* A look at a thread that has had no event to show what it is doing. */
#pragma once

#include "bpf/core/cpus.h"
#include "bpf/core/throttle.h"
#include "bpf/core/window.h"

__noinline int record_state(u64 task_address, u32 tgid, u64 now, u64 quota_cgroup, u64 idle_since)
{
	struct task_struct *task = (void *)task_address;
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm)
		return 0;

	struct rq *rq = run_queue(task, false);
	struct task_struct *running = BPF_CORE_READ(rq, curr);
	u32 cpu = BPF_CORE_READ(rq, cpu);
	struct wait wait = {.syscall = -1};

	/* This CPU's task is the one that is looking, or in a context switch the next one. */
	if (cpu == bpf_get_smp_processor_id())
		running = NULL;

	if (running != task)
		read_whole_wait(&wait, jvm, task, false);
	note_run_queue(rq, cpu);

	struct record_status *record =
		reserve(sizeof(*record), RECORD_STATUS, jvm->config.id, tid_of(task, false), now);

	if (!record)
		return 0;
	record->wait = wait;
	record->on_cpu = running == task;
	record->idle_since = idle_since;
	read_identity(&record->who, jvm, task, false);
	read_counters(&record->counters, task, false);
	read_place(&record->place, task, cpu, false);
	record->place.quota_cgroup = quota_cgroup;
	submit(record);
	return 0;
}

/* One after the other: a whole chain of calls must fit in 512 bytes of stack and 8 frames. */
static __always_inline void record_status(struct jvm *jvm, struct task_struct *task, u32 tgid)
{
	u64 now = bpf_ktime_get_ns();

	record_state((u64)task, tgid, now, check_quota(jvm, task, now, false, false), 0);
}
