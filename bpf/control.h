/*
 * Requests from user space, which runs this program itself. A JVM's entry changes as the JVM runs,
 * so it cannot be written whole; and only the kernel can map the tracer's PIDs to its own.
 */
#pragma once

#include "bpf/kinds/safepoint.h"

#define BPF_PROG_TEST_RUN 10
#define SMALLEST_STACK 16384

struct request request;
static struct jvm blank_jvm;

/*
 * bpf_task_pt_regs() came with 5.15, and takes only typed tasks. The registers lie at the top of
 * the stack, whose size and padding vary: they are wherever this very system call shows.
 */
static __always_inline int calibrate(void)
{
	struct task_struct *task = current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct wait call;

	tracer_pid_level = BPF_CORE_READ(pid, level);

	struct upid *upid = upid_at(pid, tracer_pid_level);

	tracer_pid_ns = BPF_CORE_READ(upid, ns);
	if (find_task(tracer_pid_ns, request.tid) != task)
		return 1;
	for (int guess = 0; guess < 6; guess++) {
		saved_regs_offset = (SMALLEST_STACK << guess / 2) - guess % 2 * 16 -
				    bpf_core_type_size(struct pt_regs);
		read_syscall(&call, task, false);
		if (call.syscall == SYSCALL_BPF && call.argument == BPF_PROG_TEST_RUN)
			return 0;
	}
	return 1;
}

static __always_inline int watch(void)
{
	struct task_struct *leader = find_task(tracer_pid_ns, request.pid);
	struct task_struct *vm_thread = request.tid ? find_task(tracer_pid_ns, request.tid) : NULL;
	struct pid *pid = BPF_CORE_READ(leader, thread_pid);
	u32 tgid = BPF_CORE_READ(leader, tgid);

	if (!tgid)
		return 1;

	u32 index = JVM_INDEX(request.config.id);
	bool is_new = !bpf_map_update_elem(&jvm_indexes, &tgid, &index, BPF_NOEXIST);

	if (is_new) {
		bpf_map_update_elem(&jvms, &index, &blank_jvm, BPF_ANY);
		*status_of(index) = (struct jvm_status){0};
	}

	struct jvm *jvm = bpf_map_lookup_elem(&jvms, &index);

	if (!jvm)
		return 1;
	request.key = tgid;
	jvm->config = request.config;
	jvm->pid_level = BPF_CORE_READ(pid, level);

	struct upid *upid = upid_at(pid, jvm->pid_level);

	jvm->pid_ns = BPF_CORE_READ(upid, ns);
	if (vm_thread)
		jvm->vm_thread = BPF_CORE_READ(vm_thread, pid);
	if (is_new) {
		reset_scan(jvm);
		jvm->tgid = tgid;
		process_filter[tgid % FILTER_SIZE].index = index;
		process_filter[tgid % FILTER_SIZE].count++;
	}
	return 0;
}

/* Only well after its end, so that nothing changes its holds meanwhile. */
static __always_inline void forget(struct jvm *jvm, u32 tgid)
{
	if (!--process_filter[tgid % FILTER_SIZE].count)
		process_filter[tgid % FILTER_SIZE].index = 0;
	*status_of(jvm->config.id) = (struct jvm_status){0};
	bpf_map_delete_elem(&jvm_indexes, &tgid);
	jvm->tgid = 0;
}

static __always_inline int look_at_thread(struct jvm *jvm, u32 tgid, bool is_awaited)
{
	struct task_struct *task = find_task(is_awaited ? jvm->pid_ns : tracer_pid_ns, request.tid);

	if (!task || (u32)BPF_CORE_READ(task, tgid) != tgid)
		return 1;
	record_status(jvm, task, tgid);
	if (is_awaited)
		record_thread(jvm, current_safepoint(jvm), RECORD_AWAITED, task,
			      request.java_thread, true);
	return 0;
}

static __always_inline void hold_for_open_safepoint(struct jvm *jvm)
{
	hold_window(jvm, bpf_ktime_get_ns());
	if (!jvm->serial)
		jvm->in_safepoint = true;
}

/* Returns 0 when done. */
SEC("raw_tp")
int control(void *ctx)
{
	u32 tgid = request.key;

	if (request.kind == REQUEST_CALIBRATE)
		return calibrate();
	if (request.kind == REQUEST_WATCH)
		return watch();
	if (request.kind == REQUEST_TURN)
		return !read_present_turn(&request.turn, request.cpu);

	struct jvm *jvm = find_jvm(tgid);

	if (!jvm)
		return 1;
	request.serial = jvm->serial;
	if (request.kind == REQUEST_FORGET)
		forget(jvm, tgid);
	else if (request.kind == REQUEST_HOLD)
		hold_for_open_safepoint(jvm);
	else if (request.kind == REQUEST_RELEASE)
		release_window(jvm);
	else if (request.kind != REQUEST_SERIAL)
		return look_at_thread(jvm, tgid, request.kind == REQUEST_AWAITED);
	return 0;
}
