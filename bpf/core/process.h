/* Who stops or kills a JVM, and which processes may be new JVMs. */
#pragma once

#include "bpf/core/ring.h"
#include "bpf/core/task.h"

/* SIGABRT and SIGKILL; SIGSTOP, SIGTSTP, SIGTTIN and SIGTTOU. */
#define NOTED_SIGNALS (1 << 6 | 1 << 9 | 0xf << 19)
#define SIGNAL_DELIVERED 0
/* In place of a siginfo: the kernel sends it for a reason of its own, as the OOM killer does. */
#define SEND_SIG_PRIV 1

/* User space then looks for new JVMs itself. */
__u32 lost_new_jvms;

static __noinline int record_signal(int signal, struct task_struct *task, bool is_from_kernel)
{
	struct jvm *jvm = find_jvm(BPF_CORE_READ(task, tgid));
	struct record_signal *record = NULL;

	if (jvm)
		record = reserve(sizeof(*record), RECORD_SIGNAL, jvm->config.id, 0,
				 bpf_ktime_get_ns());
	if (!record)
		return 0;

	struct task_struct *sender = BPF_CORE_READ(current_task(), group_leader);

	record->signal = signal;
	record->sender = 0;
	/* A kernel thread only passes on a key that was pressed. */
	if (!is_from_kernel && BPF_CORE_READ(current_task(), mm))
		record->sender = visible_tid(sender);
	bpf_core_read(record->comm, sizeof(record->comm), &sender->comm);
	submit(record);
	return 0;
}

SEC("raw_tp")
int BPF_PROG(on_signal, u32 signal, u64 info, struct task_struct *task, int group, int result)
{
	if (signal >= 32 || !(NOTED_SIGNALS >> signal & 1) || result != SIGNAL_DELIVERED)
		return 0;
	return record_signal(signal, task, info == SEND_SIG_PRIV);
}

static __always_inline bool is_named(const char *name, const char *wanted, int size)
{
	for (int i = 0; i < size; i++)
		if (name[i] != wanted[i])
			return false;
	return true;
}

/* For --all. Executing a launcher renames a task, and so does an embedded JVM as it starts. */
SEC("raw_tp")
int BPF_PROG(on_rename, struct task_struct *task, const char *new_name)
{
	char name[COMM_BYTES] = {0};

	bpf_probe_read_kernel_str(name, sizeof(name), new_name);
	if (!is_named(name, "java", sizeof("java")) &&
	    !is_named(name, "VM Thread", sizeof("VM Thread")))
		return 0;

	s32 pid = visible_tid(BPF_CORE_READ(task, group_leader));

	if (pid <= 0)
		return 0;

	/* It belongs to no JVM's share of the ring. */
	struct record record = {.time = bpf_ktime_get_ns(), .tid = pid, .type = RECORD_NEW_JVM};

	if (bpf_ringbuf_output(&records, &record, sizeof(record), BPF_RB_FORCE_WAKEUP))
		__sync_fetch_and_add(&lost_new_jvms, 1);
	return 0;
}
