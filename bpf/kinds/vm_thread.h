/*
 * The VM thread runs every safepoint and each handshake with all threads, and a request for one
 * begins by waking it. So it holds its JVM's window open from its wake-up until it next waits for
 * work, and the time from a request to its episode is seen too.
 *
 * Most windows last microseconds, and their records would be most of what a safepoint costs. So
 * those that only tell of the first moments, or of the end of such a window, are left out.
 */
#pragma once

#include "bpf/core/task.h"
#include "bpf/core/window.h"

#define JUST_OPENED_NS (20 * NS_PER_US)
#define BRIEF_WINDOW_NS (50 * NS_PER_US)

/* `tid` is the kernel's own. */
static __always_inline bool is_vm_thread(struct jvm *jvm, u32 tid)
{
	return tid == jvm->vm_thread;
}

/* Returns the flags for the record. */
static __always_inline u8 mark_vm_thread_awake(struct jvm *jvm, u64 now)
{
	if (jvm->vm_awake)
		return 0;
	jvm->vm_awake = true;
	return hold_window(jvm, now);
}

/*
 * Between operations it waits on a futex. Any other sleep may delay the next request, except in a
 * JVM that is stopped as a whole, perhaps for days. True: its hold is the caller's to release.
 */
static __always_inline bool vm_thread_goes_idle(struct jvm *jvm, u32 tid, const struct wait *wait)
{
	if (!is_vm_thread(jvm, tid) || !jvm->vm_awake ||
	    !(is_futex_sleep(wait) || (wait->flags & WAIT_HALTED)))
		return false;
	jvm->vm_awake = false;
	return true;
}

/*
 * Whether the VM thread has just been woken, and now gets a CPU. The thread that makes way for it
 * needs no record: its next event tells what it has been doing since the window opened.
 */
static __always_inline bool vm_thread_starts(struct jvm *jvm, struct task_struct *next, u64 now)
{
	return is_vm_thread(jvm, next->pid) && !jvm->in_safepoint && window_holds(jvm) == 1 &&
	       now - jvm->opened < JUST_OPENED_NS;
}

/* Nor does the VM thread: its begin tells of that run, or else the record that ends the run. */
static __always_inline bool defer_switch_in(struct jvm *jvm, struct task_struct *task, u64 now)
{
	if (!vm_thread_starts(jvm, task, now))
		return false;
	jvm->switched_in = now;
	return true;
}

static __always_inline void add_switch_in(struct jvm *jvm, struct record_begin *record)
{
	record->switched_in = jvm->switched_in;
	if (jvm->switched_in)
		read_current_counters(&record->counters);
	jvm->switched_in = 0;
}

/* For the VM thread as it goes idle. The next window's first record tells that this one closed. */
static __always_inline bool closes_brief_window(struct jvm *jvm, u64 now)
{
	return window_holds(jvm) == 1 && now - jvm->opened < BRIEF_WINDOW_NS && reader.wake_at;
}
