/*
 * Why a Java thread goes to sleep, read from the JVM's memory as the thread leaves its CPU.
 *
 * Nearly all sleeps are waits for work, so those have to be told cheaply. One in any system call
 * but futex needs no read. A thread always parks on the same futex, and mostly for the same object,
 * so a park needs two, and one that comes right after an idle one is put off until it has lasted.
 * Only other sleeps are looked into from the start.
 */
#pragma once

#include "bpf/kinds/stall_threads.h"

/* A condition variable has two futexes, side by side. */
#define FUTEX_SPREAD 8
/* A thread's parks are looked into at most this often, while they are idle. */
#define PARK_SORTED_EVERY_NS (250 * NS_PER_US)
/* One of the VM's locks is a mutex and then a condition variable. */
#define VM_LOCK_SPREAD 96

#define WORD_OF(text)                                                                         \
	((u64)(text)[0] | (u64)(text)[1] << 8 | (u64)(text)[2] << 16 | (u64)(text)[3] << 24 | \
	 (u64)(text)[4] << 32 | (u64)(text)[5] << 40 | (u64)(text)[6] << 48 |                 \
	 (u64)(text)[7] << 56)

/* On x86-64, which one of four bits is set in a reference tells how far it is shifted. */
static __always_inline u64 z_address(u64 reference)
{
#if defined(__TARGET_ARCH_x86)
	u64 remapped = reference >> 12 & 0xf;

	return reference >> (13 + (remapped >> 1) - (remapped >> 3));
#else
	return reference >> 16;
#endif
}

static __always_inline u64 read_root(const struct wait_layout *layout, u64 address)
{
	u64 reference = READ_USER(u64, address);

	return layout->reference_form == REFERENCES_SHIFTED ? z_address(reference) : reference;
}

static __always_inline u64 read_field(const struct wait_layout *layout, u64 address)
{
	if (layout->reference_form != REFERENCES_NARROW)
		return read_root(layout, address);

	u64 narrow = READ_USER(u32, address);

	return narrow ? layout->reference_base + (narrow << (layout->reference_shift & 31)) : 0;
}

static __always_inline u64 read_class(const struct wait_layout *layout, u64 object)
{
	u64 word = READ_USER(u64, object + (layout->class_form == CLASSES_IN_HEADER ? 0 : 8));

	if (layout->class_form == CLASSES_PLAIN)
		return word;
	word = (u32)(word >> (layout->class_header_shift & 63));
	return layout->class_base + (word << (layout->class_shift & 31));
}

static __always_inline u64 class_name(const struct wait_layout *layout, u64 class)
{
	return READ_USER(u64, class + layout->class_name) + layout->symbol_body;
}

/* Those in java/util/concurrent/locks/ that start with Reentrant or Stamped. */
static __always_inline bool is_lock_class(const struct wait_layout *layout, u64 class)
{
	u64 name = class_name(layout, class);
	u64 middle = READ_USER(u64, name + sizeof("java/util/concurrent/loc") - 1);

	return (middle == WORD_OF("ks/Reent") || middle == WORD_OF("ks/Stamp")) &&
	       READ_USER(u64, name) == WORD_OF("java/uti");
}

static __always_inline bool is_carrier(const struct wait_layout *layout, u64 object)
{
	u64 name = class_name(layout, read_class(layout, object));

	return READ_USER(u64, name + sizeof("jdk/internal/mis") - 1) == WORD_OF("c/Carrie");
}

/* For the current thread. Native threads attach to the JVM and leave it again, so this repeats. */
__noinline int identify_thread(u32 slot, u64 tls_base)
{
	struct followed_thread *thread = thread_in(slot);

	if (!thread)
		return 0;

	const struct followed_jvm *jvm = followed_jvm_of(thread->jvm);
	const struct wait_layout *layout = &jvm->layout;
	u64 address = READ_USER(u64, tls_base + jvm->current_thread);

	if (address == thread->java_thread && thread->object_root)
		return 0;
	thread->java_thread = address;
	thread->object_root = thread->parker = 0;
	thread->role = address ? THREAD_OF_VM : THREAD_UNKNOWN;
	if (!address || READ_USER(u64, address) != layout->thread_vtable)
		return 0;

	u64 root = READ_USER(u64, address + layout->object);

	/* A thread starts while its JavaThread is being made, which may yet become a compiler's. */
	thread->role = THREAD_UNKNOWN;
	if (!root)
		return 0;
	thread->object_root = layout->object_is_handle ? root : address + layout->object;
	thread->stack_end = READ_USER(u64, address + layout->stack_base);
	thread->stack_size = READ_USER(u64, address + layout->stack_size);
	thread->role = THREAD_APPLICATION;
	if (layout->mounted && is_carrier(layout, read_root(layout, thread->object_root))) {
		thread->role = THREAD_CARRIER;
		thread->mounted_root = READ_USER(u64, address + layout->mounted);
	}
	return 0;
}

struct sorted_sleep {
	u64 lock, lock_class, mounted;
};

static __always_inline u8 sort_park(const struct wait_layout *layout,
				    struct followed_thread *thread, u64 object,
				    struct sorted_sleep *sleep)
{
	u64 blocker = read_field(layout, object + layout->blocker);

	thread->found_idle = thread->since;
	if (!blocker || blocker == thread->idle_blocker)
		return DOING_IDLE;
	sleep->lock_class = read_class(layout, blocker);
	if (is_lock_class(layout, sleep->lock_class)) {
		sleep->lock = blocker & OBJECT_ID_MASK;
		thread->found_idle = 0;
		return DOING_LOCK;
	}
	thread->idle_blocker = blocker;
	return DOING_IDLE;
}

static __always_inline bool is_at_safepoint(struct jvm *jvm)
{
	return jvm->in_safepoint && (!jvm->config.state || READ_USER(u32, jvm->config.state));
}

static __always_inline u8 sort_vm_wait(struct jvm *jvm, struct sorted_sleep *sleep)
{
	sleep->lock = ANY_VM_LOCK;
	return is_at_safepoint(jvm) ? DOING_PAUSED : DOING_VM;
}

static __always_inline u8 sort_by_status(struct jvm *jvm, struct followed_thread *thread,
					 u64 object, u64 futex, struct sorted_sleep *sleep)
{
	const struct wait_layout *layout = &followed_jvm_of(thread->jvm)->layout;
	u64 holder = layout->holder ? read_field(layout, object + layout->holder) : object;
	u32 status = READ_USER(u32, holder + layout->status);

	if (status & STATUS_PARKED) {
		if (!jvm->in_safepoint)
			thread->parker = futex;
		return sort_park(layout, thread, object, sleep);
	}
	if (status & (STATUS_SLEEPING | STATUS_IN_OBJECT_WAIT))
		return status & STATUS_SLEEPING ? DOING_NAP : DOING_IDLE;
	/* The VM's own waits on a monitor leave the status alone. Only classes make it wait so. */
	sleep->lock = READ_USER(u64, thread->java_thread + layout->waiting_monitor);
	if (sleep->lock)
		return status & STATUS_BLOCKED ? DOING_MONITOR : DOING_CLASS_INIT;
	return sort_vm_wait(jvm, sleep);
}

static __always_inline u8 sort_futex(struct jvm *jvm, struct followed_thread *thread, u64 object,
				     u64 futex, struct sorted_sleep *sleep)
{
	const struct wait_layout *layout = &followed_jvm_of(thread->jvm)->layout;

	sleep->lock = READ_USER(u64, thread->java_thread + layout->pending_monitor);
	if (sleep->lock)
		return DOING_MONITOR;
	if (READ_USER(u32, thread->java_thread + jvm->config.thread_state) ==
	    jvm->config.state_in_native)
		return is_at_safepoint(jvm) ? DOING_PAUSED : DOING_IDLE;
	if (thread->stack_end - futex < thread->stack_size)
		return DOING_FUTURE;
	return sort_by_status(jvm, thread, object, futex, sleep);
}

static __always_inline bool is_parking(const struct followed_thread *thread, u64 futex)
{
	return futex - thread->parker + FUTEX_SPREAD <= 2 * FUTEX_SPREAD;
}

/*
 * Whether it sleeps on the lock of its last wait in the VM, with the VM thread at work. So does
 * each requester of a safepoint, which must cost little: its sleep needs no reads to be sorted.
 */
static __always_inline bool waits_in_vm_again(struct jvm *jvm, const struct followed_thread *thread,
					      const struct wait *wait)
{
	const struct joined_wait *last = &thread->wait;

	return jvm->vm_awake && thread->role == THREAD_APPLICATION && is_futex_sleep(wait) &&
	       !is_parking(thread, wait->argument) && last->doing == DOING_VM &&
	       last->sleep.syscall == SYSCALL_FUTEX &&
	       wait->argument - last->sleep.argument + VM_LOCK_SPREAD <= 2 * VM_LOCK_SPREAD;
}

/* Java code sleeps on futexes. The VM polls with this call, as for JNI critical regions. */
static __always_inline u8 sort_timer_sleep(struct jvm *jvm, struct followed_thread *thread,
					   struct sorted_sleep *sleep)
{
	if (READ_USER(u32, thread->java_thread + jvm->config.thread_state) ==
	    jvm->config.state_in_native)
		return DOING_NAP;
	sleep->lock = ANY_VM_LOCK;
	return DOING_VM;
}

/* The virtual thread that a thread of the current process carries, or 0. */
static __always_inline u64 mounted_thread(const struct followed_thread *thread)
{
	if (thread->role != THREAD_CARRIER)
		return 0;

	const struct wait_layout *layout = &followed_jvm_of(thread->jvm)->layout;
	u64 mounted = read_root(layout, thread->mounted_root);

	return (mounted ^ read_root(layout, thread->object_root)) & OBJECT_ID_MASK ? mounted : 0;
}

/* For the current thread, an application's, which is in futex or nanosleep. */
static __always_inline u8 sort_java_sleep(struct jvm *jvm, struct followed_thread *thread,
					  const struct wait *wait, struct sorted_sleep *sleep)
{
	if (thread->since - thread->found_idle < PARK_SORTED_EVERY_NS &&
	    thread->role != THREAD_CARRIER && wait->syscall == SYSCALL_FUTEX &&
	    is_parking(thread, wait->argument))
		return DOING_UNSORTED;

	const struct wait_layout *layout = &followed_jvm_of(thread->jvm)->layout;
	u64 object = read_root(layout, thread->object_root);
	u8 doing;

	if (wait->syscall != SYSCALL_FUTEX)
		doing = sort_timer_sleep(jvm, thread, sleep);
	else if (is_parking(thread, wait->argument))
		doing = sort_park(layout, thread, object, sleep);
	else
		doing = sort_futex(jvm, thread, object, wait->argument, sleep);
	sleep->mounted = mounted_thread(thread);
	if (!sleep->mounted || (doing != DOING_IDLE && doing != DOING_NAP))
		return doing;
	sleep->lock = 0;
	return DOING_PINNED;
}
