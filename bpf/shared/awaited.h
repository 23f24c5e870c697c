/*
 * Whether a safepoint still waits for a thread. The programs and user space both ask, each with its
 * own way into the JVM: define READ_JVM(memory, type, address) before including this.
 */
#pragma once

#include "bpf/shared/control.h"

/* In a ThreadSafepointState, which vmStructs does not describe. */
#define CALLED_BACK_OFFSET 1 /* JDK 8 and 11 */
#define SAFE_OFFSET 16 /* 1: safe. On 8 and 11 it is the suspend type, where 1 means the same */

/* The VM thread has ticked this thread off. */
static __always_inline bool counted_as_safe(const struct jvm_config *config, void *memory,
					    __u64 java_thread)
{
	__u64 state = READ_JVM(memory, __u64, java_thread + config->thread_safepoint_state);

	return !state || READ_JVM(memory, __u8, state + SAFE_OFFSET) == 1 ||
	       (config->stops_by_lock && READ_JVM(memory, __u8, state + CALLED_BACK_OFFSET));
}

/* It is in native code or blocked, so the VM thread will tick it off at first sight. */
static __always_inline bool in_safe_state(const struct jvm_config *config, void *memory,
					  __u64 java_thread)
{
	__u32 state = READ_JVM(memory, __u32, java_thread + config->thread_state);

	return state == config->state_in_native || state == config->state_blocked;
}

/* `vm_has_looked`: it is certain that the VM thread has just been through all threads. */
static __always_inline bool safepoint_awaits(const struct jvm_config *config, void *memory,
					     __u64 java_thread, bool vm_has_looked)
{
	return !counted_as_safe(config, memory, java_thread) &&
	       (vm_has_looked || !in_safe_state(config, memory, java_thread));
}
