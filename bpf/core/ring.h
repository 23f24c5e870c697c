/*
 * The one ring buffer that every record goes through, and when its reader is woken.
 *
 * No JVM may fill it. A record is refused once its JVM has several times as much waiting there as
 * is still free. So a storm by itself gets three quarters of the ring, and a quiet JVM beside it
 * three quarters of the rest. Begins and ends are let in for longer: a storm loses its detail
 * first.
 */
#pragma once

#include "bpf/jvm.h"

/* A JVM is given leave to write this much at a time, so most records cost no look at the ring. */
#define ALLOWANCE_BYTES 4096
#define TIMES_FREE_FOR_DETAIL 3
#define TIMES_FREE_FOR_OUTLINE 7

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} records SEC(".maps");

struct reader reader;

static __always_inline u64 ring_backlog(void)
{
	return bpf_ringbuf_query(&records, BPF_RB_AVAIL_DATA);
}

__noinline int count_loss(u32 jvm_id)
{
	__sync_fetch_and_add(&status_of(jvm_id)->lost, 1);
	return 0;
}

/* Global, so that it is verified once and adds nothing to its many callers' frames. */
__noinline int renew_allowance(u32 jvm_id, u32 type)
{
	struct jvm_status *status = status_of(jvm_id);
	s64 waiting = (s32)(status->written - status->read);
	s64 free = (s64)(bpf_ringbuf_query(&records, BPF_RB_RING_SIZE) - ring_backlog());

	if (waiting > TIMES_FREE_FOR_DETAIL * free)
		return (type == RECORD_BEGIN || type == RECORD_END) &&
		       waiting <= TIMES_FREE_FOR_OUTLINE * free;
	status->allowed = status->written + ALLOWANCE_BYTES;
	return true;
}

static __always_inline void *reserve_in_share(u64 size, u8 type, u32 jvm_id, u32 tid, u64 now,
					      bool is_needed)
{
	struct jvm_status *status = status_of(jvm_id);
	struct record *head = NULL;

	if ((s32)(status->allowed - status->written) > 0 || renew_allowance(jvm_id, type))
		head = bpf_ringbuf_reserve(&records, size, 0);
	if (!head) {
		if (is_needed)
			count_loss(jvm_id);
		return NULL;
	}
	/* Found again, which takes less of the stack than keeping it through the calls. */
	barrier_var(jvm_id);
	status = status_of(jvm_id);
	status->written += size;
	head->lost = status->lost;
	head->time = now;
	head->jvm = jvm_id;
	head->tid = tid;
	head->type = type;
	head->flags = 0;
	head->cpu = bpf_get_smp_processor_id();
	return head;
}

/* NULL has been counted as that JVM's loss. */
static __always_inline void *reserve(u64 size, u8 type, u32 jvm_id, u32 tid, u64 now)
{
	return reserve_in_share(size, type, jvm_id, tid, now, true);
}

/* For a record that the JVM's verdicts do not rest on: going without it is no loss. */
static __always_inline void *reserve_optional(u64 size, u8 type, u32 jvm_id, u32 tid, u64 now)
{
	return reserve_in_share(size, type, jvm_id, tid, now, false);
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
