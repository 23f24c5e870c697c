/*
 * Stalls: the time that Java threads lose outside safepoints.
 *
 * No probe in the JVM is needed. Each switch and wake-up of a traced thread is stamped in that
 * thread's entry, and each sleep is sorted as it begins (stall_sorting.h). A wait for work ends
 * there. Any other is joined to those before it, and reported if the whole is long (stall_waits.h).
 * Every thread also remembers its last long times off a CPU, which explain it if it turns out to
 * have held a lock. What must be read while a wait lasts, user space reads (stall_requests.h).
 */
#pragma once

#include "bpf/core/cpus.h"
#include "bpf/kinds/stall_waits.h"
#include "bpf/kinds/stopped.h"

/* The last turns on a CPU stand for the whole of a longer wait for it. */
#define EXAMINED_TURNS 24
/* Often enough to tell, of any wait, whether memory was short around it. */
#define RECLAIM_RECORDED_EVERY_NS (200 * NS_PER_MS)

static __always_inline u32 switch_count(struct task_struct *task, bool typed)
{
	return FIELD(typed, task, nvcsw) + FIELD(typed, task, nivcsw);
}

/* A fault, or a sleep that no signal ends, may be the host's doing. User space drops file I/O. */
static __always_inline u8 sort_in_kernel(const struct wait *wait)
{
	if (wait->flags & WAIT_HALTED)
		return DOING_HALTED;
	return wait->syscall < 0 || (wait->flags & WAIT_UNINTERRUPTIBLE) ? DOING_KERNEL
									 : DOING_IDLE;
}

/* For the current thread. With the same stack pointer as before, it is in the same place. */
static __always_inline u32 depth_in_vm(struct jvm *jvm, struct followed_thread *thread)
{
	u64 sp = current_user_sp();
	struct known_depth *known = &thread->depths[0];

	if (known->sp != (u32)sp)
		known = &thread->depths[1];
	if (known->sp == (u32)sp)
		return known->depth;
	thread->depths[1] = thread->depths[0];
	thread->depths[0].sp = sp;
	thread->depths[0].depth = READ_USER(u64, thread->java_thread + jvm->config.anchor[0]) - sp;
	return thread->depths[0].depth;
}

/* The current thread begins a sleep that may hold it up. */
static __noinline int begin_sleep(struct jvm *jvm, struct followed_thread *thread, u32 slot,
				  const struct wait *wait, const struct sorted_sleep *sleep)
{
	u64 task = bpf_get_current_task(), now = thread->since;
	struct joined_wait *joined = &thread->wait;
	u32 depth = thread->doing == DOING_VM || thread->doing == DOING_FUTURE
			    ? depth_in_vm(jvm, thread)
			    : 0;

	if (joined->lock == sleep->lock && joined->depth == depth &&
	    (thread->doing != DOING_KERNEL || joined->sleep.syscall == wait->syscall) &&
	    goes_on(thread, thread->doing, thread->ran_ns)) {
		joined->sleep.argument = wait->argument;
		/*
		 * It has lost the lock to a newcomer. Until now, no release would have woken
		 * anybody.
		 */
		if (thread->has_its_turn)
			end_turn(slot, joined->lock, joined->begin, now);
		thread->has_its_turn = false;
		if (is_long(thread, now + stall_threshold_ns / 2))
			copy_waiters_stack(thread, slot, task);
		return 0;
	}
	close_wait(thread, slot, task, now);
	begin_wait(thread, thread->doing, now);
	joined->sleep = *wait;
	joined->lock = sleep->lock;
	joined->lock_class = sleep->lock_class;
	joined->mounted = sleep->mounted;
	joined->depth = depth;
	return 0;
}

/* Whether it is asleep in its wait, or has been woken from that and is yet to run. */
static __always_inline bool is_in_wait(const struct followed_thread *thread)
{
	return thread->is_waiting && thread->doing > DOING_QUEUE;
}

static __always_inline void end_sleep(struct followed_thread *thread, u64 now)
{
	if ((s64)(now - thread->since) >= (s64)stall_grain_ns())
		remember_span(thread, thread->doing, now);
	thread->since = now;
	thread->state = STATE_RUNNABLE;
}

static __always_inline void begin_run(struct followed_thread *thread, u64 now)
{
	if (is_in_wait(thread))
		extend_wait(thread, now, thread->ran_ns);
	thread->since = now;
	thread->state = STATE_ON_CPU;
}

/* For a thread that has been in an unsorted park since `since`. */
static __always_inline void set_sorted_park(struct followed_thread *thread, u8 doing,
					    const struct sorted_sleep *sleep)
{
	thread->doing = doing;
	if (doing != DOING_LOCK)
		return;
	begin_wait(thread, doing, thread->since);
	thread->wait.sleep = (struct wait){thread->parker, SYSCALL_FUTEX, WAIT_ASLEEP};
	thread->wait.lock = sleep->lock;
	thread->wait.lock_class = sleep->lock_class;
}

/* Whoever releases a lock is of the same process, so its waiter's memory can be read just then. */
__noinline int sort_late(u32 slot)
{
	struct followed_thread *thread = thread_in(slot);
	struct sorted_sleep sleep = {0};

	if (!thread)
		return 0;

	const struct wait_layout *layout = &followed_jvm_of(thread->jvm)->layout;

	set_sorted_park(thread,
			sort_park(layout, thread, read_root(layout, thread->object_root), &sleep),
			&sleep);
	return 0;
}

/* It writes once in each of user space's rounds, so the CPUs share the cache line in between. */
static __always_inline void stir(struct jvm *jvm)
{
	volatile u32 *stirred = &status_of(jvm->config.id)->stirred;

	if (!*stirred)
		*stirred = true;
}

static __always_inline void stall_wake(struct jvm *jvm, struct task_struct *task, u64 now)
{
	u32 slot;
	struct followed_thread *thread =
		stall_threshold_ns ? find_thread(jvm->config.id, task->pid, &slot) : NULL;

	if (!thread || thread->state != STATE_ASLEEP)
		return;
	if (thread->doing == DOING_UNSORTED && now - thread->since >= stall_grain_ns() &&
	    bpf_get_current_pid_tgid() >> 32 == jvm->tgid)
		sort_late(slot);
	end_sleep(thread, now);
	if (is_application(thread))
		stir(jvm);
	if (!is_in_wait(thread))
		return;

	u64 waker = bpf_get_current_pid_tgid();

	if (waker >> 32 != jvm->tgid)
		return;
	if (is_long(thread, now))
		copy_waiters_stack(thread, slot, as_number(task, true));
	/* A requester of a quick operation was not waiting for anybody's turn to end. */
	if (thread->doing == DOING_VM && (u32)waker == jvm->vm_thread &&
	    now - thread->wait.end < stall_grain_ns())
		return;
	if (thread->doing >= DOING_VM)
		hand_over(slot, now);
}

/* How much of the time since `since` the current CPU has given to this process. */
__noinline u64 time_given_to(s32 pid, u64 since, u64 now)
{
	u32 cpu = bpf_get_smp_processor_id();
	struct cpu_log *log = bpf_map_lookup_elem(&cpu_logs, &cpu);
	u64 given = 0, at = now;
	bool was_its = false;

	for (u64 back = 1; log && back <= EXAMINED_TURNS && at > since; back++) {
		u64 index = (log->recent_count - back) % RECENT_TURNS;

		barrier_var(index);
		if (index >= RECENT_TURNS)
			break;

		u64 begin = log->recent[index].end > since ? log->recent[index].end : since;

		if (begin < at) {
			given += was_its ? at - begin : 0;
			at = begin;
		}
		was_its = log->recent[index].pid == pid;
	}
	return at < now ? given * 256 / (now - at) * (now - since) / 256 : 0;
}

/* A long time in a queue. It is a wait of its own, unless it is a part of one, or merely load. */
__noinline int end_long_queue(u32 slot, u64 task, u64 now, u64 quota_cgroup)
{
	struct followed_thread *thread = thread_in(slot);

	if (!thread)
		return 0;

	u64 ns = now - thread->since;
	u64 own_ns = time_given_to(followed_jvm_of(thread->jvm)->pid, thread->since, now);
	bool is_load = own_ns > ns / 2 && !quota_cgroup;
	bool is_inside = is_in_wait(thread) ||
			 (thread->doing == DOING_QUEUE && thread->wait.doing > DOING_QUEUE &&
			  ns < stall_threshold_ns && may_go_on(thread, thread->ran_ns));

	remember_span(thread, own_ns > ns / 2 ? DOING_OWN_QUEUE : DOING_QUEUE, now);
	thread->own_queue_ns += own_ns;
	thread->other_queue_ns += ns - own_ns;
	if (!is_application(thread))
		return 0;
	if (!is_inside) {
		bool is_announced = thread->is_waiting && thread->wait.doing == DOING_QUEUE &&
				    thread->wait.is_announced;

		if (!is_announced && (is_load || !goes_on(thread, DOING_QUEUE, thread->ran_ns))) {
			close_wait(thread, slot, task, now);
			if (is_load)
				return 0;
			begin_wait(thread, DOING_QUEUE, thread->since);
		}
		extend_wait(thread, now, thread->ran_ns);
	}
	thread->wait.queued_ns += ns;
	thread->wait.own_ns += own_ns;
	thread->wait.quota_cgroup = quota_cgroup ?: thread->wait.quota_cgroup;
	thread->wait.cpu = bpf_get_smp_processor_id();
	return 0;
}

/* The ID of its cgroup, if a quota has held that since the thread became runnable. */
static __always_inline u64 recent_quota(struct jvm *jvm, struct task_struct *task,
					const struct followed_thread *thread, bool cpu_was_idle,
					u64 now)
{
	u64 cgroup = check_quota(jvm, task, now, cpu_was_idle, true);

	return jvm->throttles_over_by > thread->since ? cgroup : 0;
}

/* What it slept for is on its kernel stack until it goes on, so this cannot be left for later. */
__noinline int resume_from_kernel(u32 slot, u64 task, u64 now)
{
	struct followed_thread *thread = thread_in(slot);

	if (!thread || !is_long(thread, now) ||
	    (thread->reported_end > thread->wait.begin && !thread->wait.is_announced))
		return 0;
	thread->wait.sleep.flags |= explain_sleep(task, thread->jvm, thread->wait.sleep.syscall,
						  thread->wait.sleep.argument);
	return report_wait(slot, task, now, false);
}

static __always_inline void stall_switch_in(struct jvm *jvm, struct task_struct *task,
					    struct task_struct *previous, u64 now)
{
	u32 slot;
	struct followed_thread *thread =
		stall_threshold_ns ? find_thread(jvm->config.id, task->pid, &slot) : NULL;

	if (!thread)
		return;
	/* The kernel can skip a program. Then the thread has run since it was last seen to stop. */
	if (thread->state == STATE_ON_CPU || thread->switches != switch_count(task, true)) {
		thread->doing = DOING_NOTHING;
		thread->since = now;
	} else if (thread->state == STATE_ASLEEP) {
		/* It was woken while it was still leaving its CPU. */
		u64 queued_ns = time_queued(task, true);

		end_sleep(thread,
			  queued_ns < now - thread->since ? now - queued_ns : thread->since);
	}

	s64 queued_ns = now - thread->since;

	if (queued_ns >= (s64)stall_grain_ns())
		end_long_queue(slot, as_number(task, true), now,
			       recent_quota(jvm, task, thread, !previous->pid, now));
	else if (queued_ns > 0 && previous->tgid == task->tgid)
		thread->own_queue_ns += queued_ns;
	begin_run(thread, now);
	if (is_in_wait(thread) && thread->doing == DOING_KERNEL)
		resume_from_kernel(slot, as_number(task, true), now);
}

/*
 * The current thread leaves a CPU that it was not seen to get, since the kernel can skip a program.
 * The scheduler knows when that was, which is when its wait ended.
 */
static __always_inline void switch_in_late(struct jvm *jvm, struct task_struct *task,
					   struct followed_thread *thread, u32 slot, u64 now)
{
	u64 ran_ns = time_on_cpu(task);

	if (!ran_ns || thread->switches + 1 != switch_count(task, true))
		return;

	u64 arrival = ran_ns < now - thread->since ? now - ran_ns : thread->since;

	if (thread->state == STATE_ASLEEP)
		end_sleep(thread, arrival);
	if (arrival - thread->since >= stall_grain_ns())
		end_long_queue(slot, as_number(task, true), arrival,
			       recent_quota(jvm, task, thread, false, now));
	begin_run(thread, arrival);
}

static __always_inline void stall_switch_out(struct jvm *jvm, struct task_struct *task,
					     const struct wait *wait, u64 now)
{
	u32 id = jvm->config.id, slot;

	if (!stall_threshold_ns || followed_jvm_of(id)->id != id)
		return;

	struct followed_thread *thread = find_thread(id, task->pid, &slot);
	struct sorted_sleep sleep = {0};

	if (!thread)
		thread = thread_in(slot = follow_thread(bpf_get_current_task(), id, now));
	if (!thread)
		return;
	if (thread->state != STATE_ON_CPU)
		switch_in_late(jvm, task, thread, slot, now);
	if (wait->flags & WAIT_DEAD) {
		close_wait(thread, slot, bpf_get_current_task(), now);
		return unfollow_thread(thread, slot);
	}
	if (thread->state == STATE_ON_CPU)
		thread->ran_ns += now - thread->since;
	thread->since = now;
	thread->switches = switch_count(task, true);
	thread->syscall = wait->syscall;

	if (jvm->in_safepoint && is_futex_sleep(wait) && find_stopped(jvm, task->pid) &&
	    is_at_safepoint(jvm)) {
		thread->doing = DOING_PAUSED;
		thread->state = STATE_ASLEEP;
		return;
	}

	bool is_javas = is_futex_sleep(wait) || is_timer_sleep(wait);
	bool is_known = waits_in_vm_again(jvm, thread, wait);

	if (thread->role == THREAD_UNKNOWN || (is_application(thread) && is_javas && !is_known &&
					       !is_parking(thread, wait->argument)))
		identify_thread(slot, task->TLS_BASE_FIELD);
	if (!wait->flags) {
		if (is_throttled(task))
			check_quota(jvm, task, now, false, true);
		thread->doing = DOING_QUEUE;
		thread->state = STATE_RUNNABLE;
		return;
	}
	if (is_known)
		thread->doing = sort_vm_wait(jvm, &sleep);
	else if (is_javas && is_application(thread))
		thread->doing = sort_java_sleep(jvm, thread, wait, &sleep);
	else
		thread->doing = sort_in_kernel(wait);
	if (thread->doing > DOING_QUEUE && is_application(thread))
		begin_sleep(jvm, thread, slot, wait, &sleep);
	else if (thread->is_waiting && thread->doing != DOING_PAUSED)
		close_wait(thread, slot, bpf_get_current_task(), now);
	thread->state = STATE_ASLEEP;
}

/* A throttle is found on the queue that it held, so that is looked at before a thread leaves it. */
static __always_inline void stall_move(struct jvm *jvm, struct task_struct *task)
{
	if (stall_threshold_ns)
		check_quota(jvm, task, bpf_ktime_get_ns(), false, true);
}

static __always_inline void join_reclaim(struct followed_thread *thread, u32 slot, u64 begin,
					 u64 now)
{
	u64 ran_before = thread->ran_ns + (begin > thread->since ? begin - thread->since : 0);
	bool slept_in_it = thread->is_waiting && thread->wait.end > begin;

	if (!slept_in_it && !goes_on(thread, DOING_KERNEL, ran_before)) {
		close_wait(thread, slot, bpf_get_current_task(), now);
		begin_wait(thread, DOING_KERNEL, begin);
		thread->wait.sleep.syscall = -1;
	}
	if (begin < thread->wait.begin && thread->reported_end < thread->wait.begin)
		thread->wait.begin = begin;
	thread->wait.doing = DOING_KERNEL;
	thread->wait.sleep.flags |= WAIT_ASLEEP | WAIT_IN_RECLAIM;
	extend_wait(thread, now, thread->ran_ns + (now - thread->since));
	if (is_long(thread, now))
		copy_waiters_stack(thread, slot, bpf_get_current_task());
}

/*
 * The current thread has reclaimed memory since `begin`. Returns whether to record whose that was.
 */
static __always_inline bool stall_reclaimed(struct jvm *jvm, u64 begin, u64 now)
{
	if (!stall_threshold_ns)
		return false;

	struct followed_jvm *followed = followed_jvm_of(jvm->config.id);
	u32 slot;
	struct followed_thread *thread =
		find_thread(jvm->config.id, bpf_get_current_pid_tgid(), &slot);

	if (thread && is_application(thread))
		join_reclaim(thread, slot, begin, now);
	if (now - followed->reclaim_recorded < RECLAIM_RECORDED_EVERY_NS)
		return false;
	followed->reclaim_recorded = now;
	return true;
}
