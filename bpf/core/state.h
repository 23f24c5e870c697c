/*
 * The JVMs being watched, their windows, and the ring buffer.
 *
 * Scheduler events are recorded only while something holds a JVM's window open: its VM thread being
 * awake, a stopped thread that has not resumed, a handshake, or user space. With no hold anywhere,
 * a context switch costs one load and a return.
 */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/core/user_memory.h"
#include "bpf/events.h"

/* These programs may run under a run queue's lock. */
#pragma GCC poison bpf_probe_read_user bpf_probe_read_user_str

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define FILTER_SIZE 16384

/* A thread that a safepoint or a handshake is waiting for. */
struct awaited {
	u64 java_thread; /* 0: a free entry */
	struct task_struct *task;
	u64 registers; /* a digest of those last seen */
	u32 tid, looks;
};

struct jvm {
	struct jvm_config config;
	struct pid_namespace *pid_ns;
	u32 tgid; /* 0: a free entry */
	u32 pid_level;
	u32 vm_thread;
	s64 holds;
	u64 opened;
	s64 handshakes;

	/*
	 * Only the VM thread writes these, but for `vm_awake`: its waker sets that when it is
	 * clear, and the VM thread clears it when it is set, so neither can take or drop a hold
	 * twice.
	 */
	u64 serial, begun, synchronized;
	u32 vm_awake, in_safepoint, released;
	u32 scan_done, scan_index, awaited_count;
	u64 scan_next;
	u32 variables[VARIABLES_BYTES / 4];
	struct awaited awaited[MAX_AWAITED];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_JVMS);
	__type(key, u32);
	__type(value, struct jvm);
} jvms SEC(".maps");

/* From the kernel's own TGID to an index into `jvms`. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_JVMS);
	__type(key, u32);
	__type(value, u32);
} jvm_indexes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

/* What every context switch and wake-up reads, on a cache line that seldom changes. */
struct all_windows all_windows __attribute__((aligned(64)));

/* By ID modulo the size: whether it is worth a look in `jvms`. */
static u8 vm_thread_filter[FILTER_SIZE] __attribute__((aligned(64)));
static struct {
	u16 count;
	u16 index; /* of the newest, which spares nearly every look-up the hash */
} process_filter[FILTER_SIZE];

struct reader reader __attribute__((aligned(64)));
__u64 lost_records;

static __always_inline struct jvm *find_jvm(u32 tgid)
{
	if (!process_filter[tgid % FILTER_SIZE].count)
		return NULL;

	u32 likely = process_filter[tgid % FILTER_SIZE].index;
	struct jvm *jvm = bpf_map_lookup_elem(&jvms, &likely);

	if (!jvm || jvm->tgid == tgid)
		return jvm;
	likely = tgid;

	u32 *index = bpf_map_lookup_elem(&jvm_indexes, &likely);

	return index ? bpf_map_lookup_elem(&jvms, index) : NULL;
}

static __always_inline struct jvm *current_jvm(void)
{
	return find_jvm(bpf_get_current_pid_tgid() >> 32);
}

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

/* Returns the flags for the record of whatever takes the hold. */
static __always_inline u8 hold_window(struct jvm *jvm, u64 now)
{
	u8 flags = jvm->holds ? 0 : OPENS_WINDOW;

	if (flags)
		jvm->opened = now;
	if (!all_windows.holds)
		all_windows.held_since = now;
	__sync_fetch_and_add(&jvm->holds, 1);
	__sync_fetch_and_add(&all_windows.holds, 1);
	return flags;
}

static __always_inline u8 release_window(struct jvm *jvm)
{
	__sync_fetch_and_add(&jvm->holds, -1);
	__sync_fetch_and_add(&all_windows.holds, -1);
	return *(volatile s64 *)&jvm->holds ? 0 : CLOSES_WINDOW;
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
			release_window(jvm);
		return false;
	}
	if (release)
		record->flags = release_window(jvm);
	return true;
}

static __always_inline u8 mark_vm_thread_awake(struct jvm *jvm, u64 now)
{
	if (jvm->vm_awake)
		return 0;
	jvm->vm_awake = true;
	return hold_window(jvm, now);
}

static __always_inline void *reserve(u64 size, u8 type, u32 jvm_id, u32 tid, u64 now)
{
	struct record *head = bpf_ringbuf_reserve(&records, size, 0);

	if (!head) {
		__sync_fetch_and_add(&lost_records, 1);
		return NULL;
	}
	head->time = now;
	head->jvm = jvm_id;
	head->tid = tid;
	head->lost = lost_records;
	head->cpu = bpf_get_smp_processor_id();
	head->type = type;
	head->flags = 0;
	return head;
}

/* The reader comes by its own timer. Waking it now could put it in the way of a paused JVM. */
static __always_inline void submit(void *record)
{
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

/* Wakes the reader, once, if that much is waiting for it. Only for when no thread is stopped. */
static __always_inline void submit_and_wake_at(void *record, u64 backlog)
{
	bool wake = bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA) >= backlog;

	if (wake)
		reader.wake_at = NEVER_WAKE;
	bpf_ringbuf_submit(record, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* For a record that may close its window. */
static __always_inline void submit_closing(void *record)
{
	if (((struct record *)record)->flags & CLOSES_WINDOW)
		submit_and_wake_at(record, reader.wake_at);
	else
		submit(record);
}

/* For a safepoint's end, which is the best moment there is in a window that never closes. */
static __always_inline void submit_end(void *record)
{
	submit_and_wake_at(record, reader.wake_at + reader.patience);
}

#define READ_KERNEL(type, address)                                               \
	({                                                                       \
		type word_;                                                      \
		bpf_probe_read_kernel(&word_, sizeof(word_), (void *)(address)); \
		word_;                                                           \
	})
