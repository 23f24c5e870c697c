/* Who stops a JVM, and which processes may be new JVMs. */
#pragma once

#include "bpf/core/task.h"

/* SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU */
#define FIRST_STOP_SIGNAL 19
#define LAST_STOP_SIGNAL 22
#define SIGNAL_DELIVERED 0

static __noinline int record_stop_signal(int signal, struct task_struct *task)
{
	struct jvm *jvm = find_jvm(BPF_CORE_READ(task, tgid));
	struct record_stop_signal *record = NULL;

	if (jvm)
		record = reserve(sizeof(*record), RECORD_STOP_SIGNAL, jvm->config.id, 0,
				 bpf_ktime_get_ns());
	if (!record)
		return 0;

	struct task_struct *sender = BPF_CORE_READ(current_task(), group_leader);

	record->signal = signal;
	/* A kernel thread only passes on a key that was pressed. */
	record->sender = BPF_CORE_READ(current_task(), mm) ? visible_tid(sender) : 0;
	bpf_core_read(record->comm, sizeof(record->comm), &sender->comm);
	submit(record);
	return 0;
}

SEC("raw_tp")
int BPF_PROG(on_signal, int signal, void *info, struct task_struct *task, int group, int result)
{
	if (signal < FIRST_STOP_SIGNAL || signal > LAST_STOP_SIGNAL || result != SIGNAL_DELIVERED)
		return 0;
	return record_stop_signal(signal, task);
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
	struct record *record = NULL;

	if (pid > 0)
		record = reserve(sizeof(*record), RECORD_NEW_JVM, 0, pid, bpf_ktime_get_ns());
	if (record)
		bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	return 0;
}
