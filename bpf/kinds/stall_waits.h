/*
 * Joins a thread's sleeps into waits, and reports the long ones.
 *
 * One wait is often many sleeps: a monitor's waiter looks again after 1, 8 and 64 ms, a woken one
 * can lose the lock to a newcomer, and a collector paces a millisecond at a time. So a sleep goes
 * on with the wait before it if it has the same reason, and the thread has hardly run since and has
 * released no lock. A wait is closed, and reported, by the first sleep that does not go on with it.
 * Where the thread just runs on, user space asks for that.
 */
#pragma once

#include "bpf/core/sample.h"
#include "bpf/core/throttle.h"
#include "bpf/kinds/stall_sorting.h"

#define LONGEST_GAP_NS (250 * NS_PER_US)
/* The gaps may be this part of the whole, or else the thread is getting on with its work. */
#define GAP_SHARE 4

struct last_handoff last_handoffs[HANDOFF_SLOTS];

static __always_inline bool is_long(const struct followed_thread *thread, u64 until)
{
	return (s64)(until - thread->wait.begin) >= (s64)stall_threshold_ns;
}

/* With `is_open`, as one that still goes on. */
__noinline int report_wait(u32 slot, u64 task_address, u64 now, int is_open)
{
	struct task_struct *task = (void *)task_address;
	struct followed_thread *thread = thread_in(slot);
	struct jvm *jvm = find_jvm(BPF_CORE_READ(task, tgid));

	if (!thread || !jvm)
		return 0;
	thread->wait.is_announced = is_open;
	if (!is_open)
		thread->reported_end = thread->wait.end;

	struct record_waited *record =
		reserve(sizeof(*record), RECORD_WAITED, thread->jvm, thread->visible_tid, now);

	if (!record)
		return 0;
	record->wait = thread->wait;
	if (is_open)
		record->wait.end = 0;
	record->java_thread = thread->java_thread;
	record->slot = slot;
	read_identity(&record->who, jvm, task, false);
	submit(record);
	return 0;
}

static __always_inline bool is_worth_reporting(const struct followed_thread *thread)
{
	return thread->wait.is_announced ||
	       (is_long(thread, thread->wait.end) && thread->reported_end != thread->wait.end);
}

static __always_inline void close_wait(struct followed_thread *thread, u32 slot, u64 task, u64 now)
{
	if (thread->is_waiting && is_worth_reporting(thread))
		report_wait(slot, task, now, false);
	thread->is_waiting = false;
}

static __always_inline void begin_wait(struct followed_thread *thread, u8 doing, u64 begin)
{
	thread->wait = (struct joined_wait){.begin = begin, .end = begin, .doing = doing};
	thread->gaps_ns = 0;
	thread->has_stack = thread->has_released = thread->has_its_turn = false;
	thread->is_waiting = true;
}

static __always_inline void extend_wait(struct followed_thread *thread, u64 now, u64 ran_ns)
{
	thread->wait.end = now;
	thread->ran_before_gap = ran_ns;
}

/* `ran_ns` is all that the thread has run so far. */
static __always_inline bool may_go_on(const struct followed_thread *thread, u64 ran_ns)
{
	s64 gap = ran_ns - thread->ran_before_gap;

	return thread->is_waiting && !thread->has_released && gap < (s64)LONGEST_GAP_NS &&
	       (s64)(thread->gaps_ns + gap) * GAP_SHARE <=
		       (s64)(thread->wait.end - thread->wait.begin);
}

static __always_inline bool goes_on(struct followed_thread *thread, u8 doing, u64 ran_ns)
{
	if (thread->wait.doing != doing || doing == DOING_FUTURE || !may_go_on(thread, ran_ns))
		return false;
	if (ran_ns > thread->ran_before_gap)
		thread->gaps_ns += ran_ns - thread->ran_before_gap;
	return true;
}

/* The current task must be of the same process, and the thread must be inside the kernel. */
__noinline int copy_stack(u32 slot, u64 task_address, int kind)
{
	struct task_struct *task = (void *)task_address;
	struct followed_thread *thread = thread_in(slot);
	struct jvm *jvm = find_jvm(BPF_CORE_READ(task, tgid));
	struct pt_regs *regs = copy_saved_regs(task);

	if (thread && jvm && regs)
		record_sample(jvm,
			      &(struct awaited){.java_thread = thread->java_thread,
						.tid = thread->visible_tid},
			      regs, kind);
	return 0;
}

static __always_inline void copy_waiters_stack(struct followed_thread *thread, u32 slot, u64 task)
{
	struct followed_jvm *jvm = followed_jvm_of(thread->jvm);

	if (thread->has_stack || jvm->stack_credit <= 0)
		return;
	thread->has_stack = true;
	__sync_fetch_and_add(&jvm->stack_credit, -1);
	copy_stack(slot, task, SAMPLE_OF_WAITER);
}

/* Where user space asks, `task` is not the current one, and the caller has explained its sleep. */
static __always_inline void report_hold(struct jvm *jvm, struct followed_thread *holder,
					struct task_struct *task, u64 lock, u64 begin, u64 now,
					const struct wait *sleep, u64 mounted)
{
	struct record_held *record =
		reserve(sizeof(*record), RECORD_HELD, holder->jvm, holder->visible_tid, now);

	if (!record)
		return;
	record->lock = lock;
	record->begin = begin;
	record->java_thread = is_application(holder) ? holder->java_thread : 0;
	record->history = holder->history;
	record->sleep = *sleep;
	record->since = holder->since;
	record->state = holder->state;
	record->doing = holder->doing;
	record->mounted = mounted;
	read_identity(&record->who, jvm, task, false);
	submit(record);
}

static __always_inline struct last_handoff *last_handoff_of(u32 jvm_id, u64 lock)
{
	return &last_handoffs[((lock + jvm_id) * 0x9e3779b97f4a7c15ULL >> 32) % HANDOFF_SLOTS];
}

/* Whoever has a lock now has had it since this, as far as one that waits from `since` can tell. */
static __always_inline u64 held_since(u32 jvm_id, u64 lock, u64 since)
{
	const struct last_handoff *last = last_handoff_of(jvm_id, lock);

	return last->lock == lock + jvm_id && last->time > since ? last->time : since;
}

/*
 * The lock's waiters, of which one has waited from `since`, no longer wait for the current thread.
 */
__noinline int end_turn(u32 slot, u64 lock, u64 since, u64 now)
{
	struct followed_thread *holder = thread_in(slot);
	struct jvm *jvm = current_jvm();

	if (!holder || !jvm)
		return 0;

	u64 begin = held_since(holder->jvm, lock, since);

	*last_handoff_of(holder->jvm, lock) = (struct last_handoff){lock + holder->jvm, now};
	if ((s64)(now - begin) >= (s64)stall_grain_ns())
		report_hold(jvm, holder, current_task(), lock, begin, now,
			    &(struct wait){.syscall = -1}, mounted_thread(holder));
	return 0;
}

/*
 * The current thread wakes one that waits for a lock. Every release wakes a waiter, unless one is
 * on its way already, so it is the one that the others have waited for since the last such wake-up.
 */
__noinline int hand_over(u32 waiter_slot, u64 now)
{
	struct followed_thread *waiter = thread_in(waiter_slot);
	u64 ids = bpf_get_current_pid_tgid();
	struct jvm *jvm = find_jvm(ids >> 32);
	struct wait call;
	u32 slot;

	if (!waiter || !jvm)
		return 0;
	/* A timer's interrupt wakes from whatever was running. */
	read_current_syscall(&call);
	if (call.syscall != SYSCALL_FUTEX ||
	    call.argument - waiter->wait.sleep.argument + FUTEX_SPREAD > 2 * FUTEX_SPREAD)
		return 0;

	struct followed_thread *holder = find_thread(waiter->jvm, ids, &slot);

	if (!holder)
		holder = thread_in(slot = follow_thread(bpf_get_current_task(), waiter->jvm, now));
	if (!holder)
		return 0;
	if (holder->role == THREAD_UNKNOWN)
		identify_thread(slot, FIELD(false, current_task(), TLS_BASE_FIELD));
	/* Those who wait inside the VM wake each other, and then wait again. */
	holder->has_released |= waiter->wait.lock != ANY_VM_LOCK;
	waiter->has_its_turn = true;
	return end_turn(slot, waiter->wait.lock, waiter->wait.begin, now);
}
