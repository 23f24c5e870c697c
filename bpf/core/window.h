/*
 * A JVM's window: the time in which its threads' scheduler events are recorded.
 *
 * It is a count of holds. Whatever needs those events takes one, and drops it when it is done; the
 * window is open while any is left. The record that goes with the first hold says OPENS_WINDOW, and
 * the one that goes with the last release CLOSES_WINDOW, so a window costs no record of its own.
 */
#pragma once

#include "bpf/core/ring.h"

static __always_inline s64 window_holds(struct jvm *jvm)
{
	return *(volatile s64 *)&status_of(jvm->config.id)->holds;
}

/* Returns the flags for the record of whatever takes the hold. */
static __always_inline u8 hold_window(struct jvm *jvm, u64 now)
{
	struct jvm_status *status = status_of(jvm->config.id);
	u8 flags = status->holds ? 0 : OPENS_WINDOW;

	if (flags)
		jvm->opened = now;
	__sync_fetch_and_add(&status->holds, 1);
	return flags;
}

static __always_inline u8 release_window(struct jvm *jvm)
{
	__sync_fetch_and_add(&status_of(jvm->config.id)->holds, -1);
	return window_holds(jvm) ? 0 : CLOSES_WINDOW;
}

/* Inlined, clang would merge it with the release that has a record, and test that again later. */
static __noinline u8 release_window_unrecorded(struct jvm *jvm)
{
	return release_window(jvm);
}

/*
 * Reserve the record first: it must come before that of a hold that another CPU takes next. Returns
 * whether there is one. Call it right after reserve(), so that clang merges the two null tests: to
 * an old verifier, a second one leaks the record.
 */
static __always_inline bool release_window_for(struct record *record, struct jvm *jvm, bool release)
{
	if (!record) {
		if (release)
			release_window_unrecorded(jvm);
		return false;
	}
	if (release)
		record->flags = release_window(jvm);
	return true;
}

/* For a record that may close its window, which is a good moment to wake the reader. */
static __always_inline void submit_closing(void *record)
{
	if (((struct record *)record)->flags & CLOSES_WINDOW)
		submit_and_wake_at(record, reader.wake_at);
	else
		submit(record);
}
