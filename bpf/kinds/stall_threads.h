/* An entry for each thread of a traced JVM. User space maps them, and reads them as they change. */
#pragma once

#include "bpf/core/task.h"
#include "bpf/shared/stalls.h"

#define PROBED_SLOTS 8
#define PROBE_STEP 2053 /* a prime: TIDs come in runs */

/* Shorter waits are not reported. 0 takes all of this out of the programs. */
const volatile __u64 stall_threshold_ns;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, FOLLOWED_THREADS);
	__type(key, u32);
	__type(value, struct followed_thread);
} followed_threads SEC(".maps");

/* Not 0 for each entry in use. They are apart so that user space can find those quickly. */
__u32 thread_claims[FOLLOWED_THREADS];
/* Grows after an entry is taken or freed: until then, user space need not look for any. */
__u32 thread_changes;
struct followed_jvm followed_jvms[MAX_JVMS];

/* Shorter times off a CPU are not looked into. */
static __always_inline u64 stall_grain_ns(void)
{
	return stall_threshold_ns / 8;
}

static __always_inline struct followed_jvm *followed_jvm_of(u32 jvm_id)
{
	return &followed_jvms[JVM_INDEX(jvm_id)];
}

static __always_inline struct followed_thread *thread_in(u32 slot)
{
	return bpf_map_lookup_elem(&followed_threads, &slot);
}

static __always_inline u32 probed_slot(u32 tid, u32 probe)
{
	return (tid + probe * PROBE_STEP) % FOLLOWED_THREADS;
}

/* FOLLOWED_THREADS if it has none. */
__noinline u32 search_slot(u32 jvm_id, u32 tid)
{
	for (u32 probe = 0; probe < PROBED_SLOTS; probe++) {
		struct followed_thread *thread = thread_in(probed_slot(tid, probe));

		if (thread && thread->tid == tid && thread->jvm == jvm_id)
			return probed_slot(tid, probe);
	}
	return FOLLOWED_THREADS;
}

static __always_inline struct followed_thread *find_thread(u32 jvm_id, u32 tid, u32 *slot)
{
	struct followed_thread *thread = thread_in(*slot = probed_slot(tid, 0));

	if (thread && thread->tid == tid && thread->jvm == jvm_id)
		return thread;
	return thread_in(*slot = search_slot(jvm_id, tid));
}

/*
 * Before 5.12 the only atomic operation is an addition that returns nothing. Of two that claim an
 * entry at once both may give up, but never do both get it.
 */
static __always_inline bool claim_slot(u32 slot)
{
	u32 *claims = &thread_claims[slot];

	__sync_fetch_and_add(claims, 1);
	if (*(volatile u32 *)claims == 1)
		return true;
	__sync_fetch_and_add(claims, -1);
	return false;
}

/* Returns the thread's new entry, in which it has just begun to run, or FOLLOWED_THREADS. */
__noinline u32 follow_thread(u64 task_address, u32 jvm_id, u64 now)
{
	struct task_struct *task = (void *)task_address;
	u32 tid = BPF_CORE_READ(task, pid), probe = 0;

	while (thread_claims[probed_slot(tid, probe)])
		if (++probe == PROBED_SLOTS) {
			followed_jvm_of(jvm_id)->unfollowed++;
			return FOLLOWED_THREADS;
		}

	u32 slot = probed_slot(tid, probe);
	struct followed_thread *thread = thread_in(slot);

	if (!thread || !claim_slot(slot))
		return FOLLOWED_THREADS;
	__builtin_memset(thread, 0, sizeof(*thread));
	thread->since = now;
	thread->visible_tid = tid_of(task, false);
	thread->jvm = jvm_id;
	thread->tid = tid;
	__sync_fetch_and_add(&thread_changes, 1);
	return slot;
}

static __always_inline void unfollow_thread(struct followed_thread *thread, u32 slot)
{
	thread->tid = 0;
	__sync_fetch_and_add(&thread_claims[slot % FOLLOWED_THREADS], -1);
	__sync_fetch_and_add(&thread_changes, 1);
}

static __always_inline bool is_application(const struct followed_thread *thread)
{
	return thread->role == THREAD_APPLICATION || thread->role == THREAD_CARRIER;
}

static __always_inline void remember_span(struct followed_thread *thread, u8 doing, u64 now)
{
	struct remembered_span *span =
		&thread->history.spans[thread->next_span++ % REMEMBERED_SPANS];
	u64 microseconds = (now - thread->since) / NS_PER_US;

	span->end = now;
	span->microseconds = microseconds >> 32 ? -1U : microseconds;
	span->syscall = thread->syscall;
	span->doing = doing;
}
