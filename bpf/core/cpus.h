/*
 * Who has had each CPU.
 *
 * That matters only where a traced thread waited, which is known only afterwards. So each CPU keeps
 * a log in memory of its own all the time, and user space reads the part that it needs. Nothing
 * goes through the ring, and no CPU writes to a cache line that another one uses.
 *
 * A turn is logged at most once in each grain. Whoever runs as the grain is up stands for all of
 * it, which is a fair sample, and bounds the cost on a host that does little but switch. The recent
 * turns then last for at least 0.3 s, and the older, coarser ones for 11 s.
 */
#pragma once

#include "bpf/core/task.h"
#include "bpf/shared/cpus.h"

/* By CPU. User space sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct cpu_log);
} cpu_logs SEC(".maps");

static __always_inline void read_turn(struct turn *turn, struct task_struct *task, bool typed)
{
	struct task_struct *leader = FIELD(typed, task, group_leader);

	turn->end = bpf_ktime_get_ns();
	turn->tid = tracer_pid_level ? visible_tid(task) : FIELD(typed, task, pid);
	turn->pid = tracer_pid_level ? visible_tid(leader) : FIELD(typed, task, tgid);
	if (typed)
		__builtin_memcpy(turn->comm, leader->comm, sizeof(turn->comm));
	else
		bpf_core_read(turn->comm, sizeof(turn->comm), &leader->comm);
}

static __noinline int log_turn(struct cpu_log *log, struct task_struct *task, u64 clock)
{
	u64 recent = log->recent_count % RECENT_TURNS, older = log->older_count % OLDER_TURNS;

	/* The verifier does not know what a remainder can be. */
	barrier_var(recent);
	barrier_var(older);
	if (recent >= RECENT_TURNS || older >= OLDER_TURNS)
		return 0;
	read_turn(&log->recent[recent], task, true);
	if (clock >= log->older_due) {
		log->older[older] = log->recent[recent];
		log->older_due = clock + OLDER_GRAIN_NS;
		log->run_queue = (u64)run_queue(task, false);
		barrier();
		log->older_count++;
	}
	log->recent_due = clock + RECENT_GRAIN_NS;
	barrier();
	log->recent_count++;
	return 0;
}

/* For every task that leaves a CPU. The scheduler has just read its clock, so that one is free. */
static __always_inline void note_turn(struct task_struct *task)
{
	struct rq *rq = run_queue(task, true);
	u32 cpu = rq->cpu;
	struct cpu_log *log = bpf_map_lookup_elem(&cpu_logs, &cpu);

	if (log && rq->clock >= log->recent_due)
		log_turn(log, task, rq->clock);
}

/* A CPU that one task has kept ever since the trace began has not done this for itself. */
static __always_inline void note_run_queue(struct rq *rq, u32 cpu)
{
	struct cpu_log *log = bpf_map_lookup_elem(&cpu_logs, &cpu);

	if (log && !log->run_queue)
		log->run_queue = (u64)rq;
}

/* The turn that is not over yet. Returns whether it is known. */
static __always_inline bool read_present_turn(struct turn *turn, u32 cpu)
{
	struct cpu_log *log = bpf_map_lookup_elem(&cpu_logs, &cpu);
	struct rq *rq = log ? (struct rq *)log->run_queue : NULL;

	if (rq)
		read_turn(turn, BPF_CORE_READ(rq, curr), false);
	return rq;
}
