/* The one ring buffer that every record goes through, and when its reader is woken. */
#pragma once

#include "bpf/jvm.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

struct reader reader;

static __always_inline u64 ring_backlog(void)
{
	return bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA);
}

static __always_inline void count_loss(u32 jvm_id)
{
	__sync_fetch_and_add(&status_of(jvm_id)->lost, 1);
}

static __always_inline void fill_head(struct record *head, u8 type, u32 jvm_id, u32 tid, u64 now)
{
	head->time = now;
	head->jvm = jvm_id;
	head->tid = tid;
	head->lost = status_of(jvm_id)->lost;
	head->cpu = bpf_get_smp_processor_id();
	head->type = type;
	head->flags = 0;
}

/* For a record that the JVM's verdicts do not rest on: going without it is no loss. */
static __always_inline void *reserve_optional(u64 size, u8 type, u32 jvm_id, u32 tid, u64 now)
{
	struct record *head = bpf_ringbuf_reserve(&records, size, 0);

	if (!head)
		return NULL;
	fill_head(head, type, jvm_id, tid, now);
	return head;
}

/* NULL has been counted as that JVM's loss. */
static __always_inline void *reserve(u64 size, u8 type, u32 jvm_id, u32 tid, u64 now)
{
	struct record *head = bpf_ringbuf_reserve(&records, size, 0);

	if (!head) {
		count_loss(jvm_id);
		return NULL;
	}
	fill_head(head, type, jvm_id, tid, now);
	return head;
}

/* The reader comes by its own timer. Waking it now could put it in the way of a paused JVM. */
static __always_inline void submit(void *record)
{
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
}

static __always_inline void discard(void *record)
{
	bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
}

/* Wakes the reader, once, if that much is waiting for it. Only for when no thread is stopped. */
static __always_inline void submit_and_wake_at(void *record, u64 backlog)
{
	bool wake = ring_backlog() >= backlog;

	if (wake)
		reader.wake_at = NEVER_WAKE;
	bpf_ringbuf_submit(record, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}
