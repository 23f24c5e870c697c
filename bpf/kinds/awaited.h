/*
 * Which threads the VM thread still waits for, read from the JVM's thread list each time it goes to
 * sleep. The `block` probe alone would miss those that leave for native code or park instead.
 *
 * All of this runs on the VM thread, and only once an episode is no longer quick. Each check drops
 * the threads that have arrived, scans some more of the list for others, says RECORD_CHECKED, and
 * samples those that are left.
 */
#pragma once

#include "bpf/core/sample.h"
#include "bpf/core/status.h"
#include "bpf/episode.h"
#include "bpf/kinds/stopped.h"
#include "bpf/shared/awaited.h"

#define LATE_NS NS_PER_MS
/* A thread takes about 0.2 us to look at. The scan may cost a twentieth of the wait so far. */
#define WAIT_PER_THREAD_NS (4 * NS_PER_US)
#define EARLIEST_SCAN_NS (50 * NS_PER_US)
/* Interrupts are off meanwhile, so a long list is scanned over several sleeps. */
#define SCAN_BATCH 768

/* The suspend type, on JDK 8 and 11, of a thread that was found inside the VM. */
#define SUSPEND_CALL_BACK 2

static __always_inline u64 current_safepoint(struct jvm *jvm)
{
	return EPISODE(PROBED_SAFEPOINT, jvm->serial);
}

static __always_inline bool is_to_call_back(struct jvm *jvm, u64 java_thread)
{
	u64 state = READ_USER(u64, java_thread + jvm->config.thread_safepoint_state);

	return READ_USER(u8, state + SAFE_OFFSET) == SUSPEND_CALL_BACK;
}

/*
 * On JDK 8 and 11, a thread that has stopped looks like one inside the VM for as long as the VM
 * thread spins. Only the `block` probe tells them apart, and it was not there yet.
 */
static __always_inline bool may_have_stopped_unseen(struct jvm *jvm, u64 java_thread)
{
	return !jvm->serial && jvm->config.stops_by_lock && is_to_call_back(jvm, java_thread);
}

/*
 * A handshake ticks no thread off, so there this only says who is worth sampling. On JDK 8 and 11
 * the VM thread is caught at any point, perhaps before it has looked at this thread.
 */
static __always_inline bool is_awaited(struct jvm *jvm, u64 java_thread)
{
	if (!jvm->in_safepoint)
		return !in_safe_state(&jvm->config, NULL, java_thread);
	return safepoint_awaits(&jvm->config, NULL, java_thread, !jvm->config.stops_by_lock) &&
	       !may_have_stopped_unseen(jvm, java_thread);
}

/* With `is_certain`, the episode is told that it waits for this thread. */
static __always_inline bool start_awaiting(struct jvm *jvm, u64 episode, struct awaited *thread,
					   u64 java_thread, bool is_certain)
{
	u32 tgid = bpf_get_current_pid_tgid() >> 32;
	u64 os_thread = READ_USER(u64, java_thread + jvm->config.thread_os_thread);
	struct task_struct *task =
		find_task(jvm->pid_ns, READ_USER(u32, os_thread + jvm->config.os_thread_id));

	/* The TID came from the JVM's memory, which could name any process. */
	if (!task || (u32)BPF_CORE_READ(task, tgid) != tgid)
		return false;
	*thread = (struct awaited){
		.java_thread = java_thread, .task = task, .tid = tid_of(task, false)};
	record_status(jvm, task, tgid);
	record_thread(jvm, episode, RECORD_AWAITED, task, java_thread, is_certain);
	return true;
}

static __always_inline u32 thread_count(struct jvm *jvm)
{
	if (jvm->config.thread_next)
		return 0;
	return READ_USER(u32, READ_USER(u64, jvm->config.thread_list) + jvm->config.list_length);
}

static __always_inline void reset_scan(struct jvm *jvm)
{
	jvm->scan_done = !jvm->config.thread_safepoint_state;
	jvm->scan_index = 0;
	jvm->awaited_count = 0;
}

/*
 * The list cannot change under a safepoint, which holds Threads_lock. Under a handshake it can, and
 * a thread may be skipped or met twice: there it only chooses whom to sample.
 */
static __always_inline u64 next_java_thread(struct jvm *jvm)
{
	u64 list = READ_USER(u64, jvm->config.thread_list);
	u64 index = jvm->scan_index++;

	if (jvm->config.thread_next) {
		jvm->scan_next =
			index ? READ_USER(u64, jvm->scan_next + jvm->config.thread_next) : list;
		return jvm->scan_next;
	}
	if (index >= READ_USER(u32, list + jvm->config.list_length))
		return 0;
	return READ_USER(u64,
			 READ_USER(u64, list + jvm->config.list_threads) + index * sizeof(u64));
}

/* These global functions are verified once, however often a loop calls them. True: go on. */
__noinline int scan_thread(u32 tgid)
{
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm)
		return false;

	u64 count = jvm->awaited_count;

	if (count >= MAX_AWAITED)
		return false;

	struct awaited *free_entry = &jvm->awaited[count];

	/* Or clang computes it later, from a spilled count whose bound old verifiers forget. */
	barrier_var(free_entry);

	u64 java_thread = next_java_thread(jvm);

	if (!java_thread) {
		jvm->scan_done = true;
		return false;
	}
	if (is_awaited(jvm, java_thread) &&
	    start_awaiting(jvm, current_safepoint(jvm), free_entry, java_thread, jvm->in_safepoint))
		jvm->awaited_count++;
	return true;
}

/* Drops the entry if its thread has arrived, by moving the last one there. */
__noinline int recheck_thread(u32 tgid, u64 index)
{
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || index >= MAX_AWAITED || index >= jvm->awaited_count)
		return 0;

	struct awaited *thread = &jvm->awaited[index];

	if (is_awaited(jvm, thread->java_thread))
		return 0;
	if (jvm->in_safepoint)
		record_mark(jvm, current_safepoint(jvm), RECORD_ARRIVED, thread->tid);
	*thread = jvm->awaited[--jvm->awaited_count % MAX_AWAITED];
	return 0;
}

__noinline int sample_awaited(u32 tgid, u64 index, int is_late)
{
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || index >= MAX_AWAITED || index >= jvm->awaited_count)
		return false;

	struct awaited *thread = &jvm->awaited[index];
	struct task_struct *task = thread->task;

	/* One that has reached `block` is no longer where it spent the time. */
	if (!find_stopped(jvm, BPF_CORE_READ(task, pid)))
		sample_thread(jvm, thread, is_late);
	return true;
}

__noinline int check_awaited(u32 tgid, u64 age)
{
	struct jvm *jvm = find_jvm(tgid);

	if (!jvm || age < EARLIEST_SCAN_NS)
		return 0;
	if (age < LATE_NS && !jvm->scan_index && age < thread_count(jvm) * WAIT_PER_THREAD_NS)
		return 0;
	if (jvm->awaited_count)
		for (int index = MAX_AWAITED - 1; index >= 0; index--)
			recheck_thread(tgid, index);
	if (!jvm->scan_done)
		for (int i = 0; i < SCAN_BATCH && scan_thread(tgid); i++)
			;
	if (jvm->in_safepoint)
		record_mark(jvm, current_safepoint(jvm), RECORD_CHECKED,
			    tid_of(current_task(), false));
	for (int index = 0; index < MAX_AWAITED && sample_awaited(tgid, index, age >= LATE_NS);
	     index++)
		;
	return 0;
}
