/*
 * A safepoint's begin, its stamps, and the threads that stop for it.
 *
 * The begin probe sets `in_safepoint`. From JDK 17 that is the only probe on the VM thread: the JVM
 * keeps its own stamps in memory, and at each of that thread's scheduler events they tell the
 * stage. It is arming until it first backs off, armed until the sync stamp, synchronized until the
 * state is cleared, and then released. The first event that finds the end stamp, or else the next
 * begin, makes the end's record. Without stamps, two more probes mark the sync and the end.
 */
#pragma once

#include "bpf/kinds/awaited.h"
#include "bpf/kinds/operation.h"
#include "bpf/kinds/vm_thread.h"

#define THREAD_LEAVING_VM 7 /* _thread_in_vm_trans, on JDK 8 and 11 */

/* The JVM's variables lie side by side, so one call reads them all. */
static __always_inline void copy_variables(struct jvm *jvm)
{
	_Static_assert(sizeof(jvm->variables) == USER_BLOCK_BYTES, "they are one block");
	read_user_block(jvm->variables, jvm->config.variables, jvm->config.variables_size);
}

/* Four bytes of the copy or, where a linker has put it elsewhere, of the JVM. */
static __always_inline u32 read_variable(struct jvm *jvm, u64 address)
{
	u64 offset = address - jvm->config.variables;

	if (offset >= jvm->config.variables_size)
		return READ_USER(u32, address);
	return jvm->variables[offset / 4 % (VARIABLES_BYTES / 4)];
}

/* On our clock; 0 for one from before the begin probe, which is the previous safepoint's. */
static __always_inline u64 read_stamp(struct jvm *jvm, u64 address)
{
	u64 stamp =
		address ? (u64)read_variable(jvm, address + 4) << 32 | read_variable(jvm, address)
			: 0;
	u64 shifted = stamp + jvm->config.clock_offset;

	return stamp && shifted >= jvm->begun ? shifted : 0;
}

static __always_inline struct record_end *close_safepoint(struct jvm *jvm, u64 now)
{
	jvm->in_safepoint = false;
	return reserve_end(jvm, current_safepoint(jvm), 0, now);
}

/* The end is the best moment to wake the reader in a window that never closes. */
static __always_inline void submit_end(struct record_end *record)
{
	submit_and_wake_at(record, reader.wake_at + reader.patience);
}

static __always_inline void collect_end(struct jvm *jvm, u64 now)
{
	const struct stamps *at = &jvm->config.stamps;
	u64 end = read_stamp(jvm, at->end);

	if (!end)
		return;
	operation_ends(jvm, current_safepoint(jvm), read_variable(jvm, jvm->config.operation),
		       end - (read_stamp(jvm, at->sync) ?: end), now);

	struct record_end *record = close_safepoint(jvm, now);

	if (!record)
		return;
	record->stamps.begin = read_stamp(jvm, at->begin);
	record->stamps.sync = read_stamp(jvm, at->sync);
	record->stamps.cleanup = read_stamp(jvm, at->cleanup);
	record->stamps.leave = read_stamp(jvm, at->leave);
	record->stamps.end = end;
	if (jvm->config.operation && record->stamps.begin)
		record->operation = (struct operation){OPERATION_CODE,
						       read_variable(jvm, jvm->config.operation)};
	submit_end(record);
}

static __always_inline u32 stage_without_stamps(struct jvm *jvm, bool is_backing_off)
{
	u32 state = jvm->config.state ? READ_USER(u32, jvm->config.state) : 0;

	if (jvm->synchronized || state == VM_SYNCHRONIZED)
		return PROBED_SYNCHRONIZED;
	if (is_backing_off || (jvm->config.stops_by_lock && state == VM_SYNCHRONIZING))
		return PROBED_ARMED;
	return PROBED_ARMING;
}

/*
 * For the VM thread, at one of its scheduler events. Returns an enum probed_stage. The state turns
 * to "synchronizing" before the polls are armed, so only backing off proves that they are.
 */
static __noinline int follow_safepoint(struct jvm *jvm, u64 now, bool is_backing_off)
{
	if (jvm->config.stops_by_lock && jvm->synchronized)
		operation_look(jvm, now);
	if (!jvm->config.stamps.end)
		return stage_without_stamps(jvm, is_backing_off);
	copy_variables(jvm);
	if (is_backing_off && read_variable(jvm, jvm->config.state) == VM_SYNCHRONIZING)
		return PROBED_ARMED;
	collect_end(jvm, now);
	if (!jvm->in_safepoint)
		return PROBED_NONE;
	if (!read_stamp(jvm, jvm->config.stamps.sync))
		return PROBED_ARMING;
	jvm->released = !read_variable(jvm, jvm->config.state);
	return jvm->released ? PROBED_RELEASED : PROBED_SYNCHRONIZED;
}

/* Returns an enum probed_stage, as the next one does. */
static __always_inline u8 safepoint_runner_leaves(struct jvm *jvm, u32 tgid,
						  const struct wait *wait, u64 now)
{
	u8 stage = follow_safepoint(jvm, now, is_timer_sleep(wait));

	if (stage == PROBED_ARMED)
		check_awaited(tgid, now - jvm->begun);
	return stage;
}

/* A timer's interrupt wakes from whatever was running, at any point in its code. */
static __always_inline u8 safepoint_runner_wakes_another(struct jvm *jvm, const struct wait *call,
							 u64 now)
{
	return call->syscall == SYSCALL_FUTEX ? follow_safepoint(jvm, now, false) : PROBED_NONE;
}

SEC("uprobe")
int safepoint_begin(struct pt_regs *ctx)
{
	u64 ids = bpf_get_current_pid_tgid();
	struct jvm *jvm = find_jvm(ids >> 32);

	if (!jvm)
		return 0;

	u64 now = bpf_ktime_get_ns();

	/* The last one's requester has long gone on. */
	jvm->operation.longest = 0;
	if (jvm->in_safepoint && jvm->config.stamps.end)
		follow_safepoint(jvm, now, false);
	if (!is_vm_thread(jvm, ids))
		jvm->vm_thread = ids;
	reset_scan(jvm);
	jvm->serial++;
	jvm->begun = now;
	jvm->synchronized = 0;
	jvm->released = false;
	jvm->in_safepoint = true;

	u8 flags = mark_vm_thread_awake(jvm, now);
	struct operation operation = {0};

	operation_begins(jvm, now);
	if (jvm->config.operation_is_object)
		operation = (struct operation){OPERATION_CODE, jvm->operation.vtable};

	struct record_begin *record =
		reserve_begin(jvm, current_safepoint(jvm), operation, current_tid(ids), flags, now);

	if (!record)
		return 0;
	add_switch_in(jvm, record);
	submit(record);
	return 0;
}

/*
 * On JDK 8 and 11 the VM thread sleeps, and takes no samples, while it waits for a thread inside
 * the VM. But that thread stops on its way out, so it has been in this one call ever since.
 */
static __always_inline void sample_if_leaving_vm(struct jvm *jvm, struct pt_regs *regs,
						 u64 java_thread)
{
	struct awaited thread = {.java_thread = java_thread, .tid = tid_of(current_task(), false)};

	if (bpf_ktime_get_ns() - jvm->begun < LATE_NS)
		return;
	/* On JDK 8 it may sleep before its first look: arming takes the address space's lock. */
	if (is_to_call_back(jvm, java_thread) ||
	    (!jvm->scan_index &&
	     READ_USER(u32, java_thread + jvm->config.thread_state) == THREAD_LEAVING_VM))
		record_sample(jvm, &thread, regs, SAMPLE_LEAVING_VM);
}

SEC("uprobe")
int BPF_KPROBE(safepoint_block, void *java_thread)
{
	u64 ids = bpf_get_current_pid_tgid();
	struct jvm *jvm = find_jvm(ids >> 32);

	if (!jvm || !jvm->in_safepoint)
		return 0;
	mark_stopped(jvm, ids);
	if (jvm->config.stops_by_lock)
		sample_if_leaving_vm(jvm, ctx, (u64)java_thread);
	record_thread(jvm, current_safepoint(jvm), RECORD_BLOCK, current_task(), (u64)java_thread,
		      !jvm->synchronized && !counted_as_safe(&jvm->config, NULL, (u64)java_thread));
	return 0;
}

/* The next three are for JVMs whose stamps cannot be read: the probes' own times stand in. */
SEC("uprobe")
int safepoint_sync(struct pt_regs *ctx)
{
	struct jvm *jvm = current_jvm();

	if (!jvm)
		return 0;
	jvm->synchronized = bpf_ktime_get_ns();
	record_mark(jvm, current_safepoint(jvm), RECORD_SYNC, 0);
	return 0;
}

SEC("uprobe")
int safepoint_end(struct pt_regs *ctx)
{
	struct jvm *jvm = current_jvm();

	if (!jvm || !jvm->in_safepoint)
		return 0;

	u64 now = bpf_ktime_get_ns();
	/* The JVM may write to its log between the begin probe and its own stamp. */
	u64 begin = jvm->config.uptime_origin + READ_USER(u64, jvm->config.begin_uptime);

	if (begin < jvm->begun || begin > (jvm->synchronized ?: now))
		begin = jvm->begun;

	u64 cleaned = operation_began(jvm, now);

	operation_ends(jvm, current_safepoint(jvm), jvm->operation.vtable,
		       now - (jvm->synchronized ?: begin), now);

	struct record_end *record = close_safepoint(jvm, now);

	if (!record)
		return 0;
	record->stamps.begin = begin;
	record->stamps.sync = jvm->synchronized;
	record->stamps.cleanup = cleaned;
	if (jvm->config.operation_is_object)
		record->operation = (struct operation){OPERATION_CODE, jvm->operation.vtable};
	submit_end(record);
	return 0;
}

/* On JDK 8 and 11 the VM thread spins rather than sleeps, so a timer of its own CPU time checks. */
SEC("perf_event")
int vm_thread_timer(void *ctx)
{
	u32 tgid = bpf_get_current_pid_tgid() >> 32;
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || !jvm->in_safepoint)
		return 0;
	if (jvm->synchronized)
		operation_look(jvm, bpf_ktime_get_ns());
	else if (!jvm->config.state || READ_USER(u32, jvm->config.state) == VM_SYNCHRONIZING)
		check_awaited(tgid, bpf_ktime_get_ns() - jvm->begun);
	return 0;
}
