/*
 * The threads that a safepoint has stopped. The `block` probe gives a thread a slot. When it then
 * leaves its CPU it takes a hold on the window, and drops that as it gets a CPU again, so the
 * window stays open until the last one has resumed. One that is released before it sleeps takes
 * none.
 */
#pragma once

#include "bpf/core/window.h"

/* Indexed by TID, with no chaining: a thread whose slot is taken goes without a resume time. */
#define STOPPED_SLOTS 65536

struct stopped {
	u32 tid; /* the kernel's own; 0: free */
	u32 jvm, serial;
	u32 holding;
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, STOPPED_SLOTS);
	__type(key, u32);
	__type(value, struct stopped);
} stopped_threads SEC(".maps");

static __always_inline struct stopped *stopped_slot(u32 tid)
{
	u32 index = tid % STOPPED_SLOTS;

	return bpf_map_lookup_elem(&stopped_threads, &index);
}

/* Returns whether the thread was holding the window open, which is then the caller's to release. */
static __always_inline bool end_hold(struct jvm *jvm, u32 tid)
{
	struct stopped *slot = stopped_slot(tid);

	if (!slot || slot->tid != tid || !slot->holding)
		return false;
	slot->holding = false;
	/* Otherwise it is left from a JVM that was forgotten, with all its holds. */
	return slot->jvm == jvm->config.id;
}

/* For the current thread. It runs, so if it still holds, its switch-in was skipped. */
static __always_inline void drop_stale_hold(struct jvm *jvm, u32 tid)
{
	if (end_hold(jvm, tid))
		release_window(jvm);
}

static __always_inline void mark_stopped(struct jvm *jvm, u32 tid)
{
	struct stopped *slot = stopped_slot(tid);

	drop_stale_hold(jvm, tid);
	if (slot && !slot->holding)
		*slot = (struct stopped){.tid = tid, .jvm = jvm->config.id, .serial = jvm->serial};
}

/* Its slot, if it has stopped for the safepoint in progress. */
static __always_inline struct stopped *find_stopped(struct jvm *jvm, u32 tid)
{
	struct stopped *slot = stopped_slot(tid);

	if (!slot || slot->tid != tid || slot->jvm != jvm->config.id ||
	    slot->serial != (u32)jvm->serial || !jvm->in_safepoint)
		return NULL;
	return slot;
}

/* For the current thread, as it leaves its CPU. */
static __always_inline void hold_if_stopped(struct jvm *jvm, u32 tid, u64 now)
{
	struct stopped *slot = find_stopped(jvm, tid);

	if (!slot)
		return;
	if (jvm->released || (jvm->config.state && !READ_USER(u32, jvm->config.state))) {
		slot->tid = 0;
		return;
	}
	slot->holding = true;
	hold_window(jvm, now);
}

static __always_inline void stopped_thread_leaves(struct jvm *jvm, u32 tid, const struct wait *wait,
						  u64 now)
{
	drop_stale_hold(jvm, tid);
	if (jvm->in_safepoint && !(wait->flags & WAIT_DEAD))
		hold_if_stopped(jvm, tid, now);
}
