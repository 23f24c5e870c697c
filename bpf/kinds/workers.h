/*
 * Where the workers of a long safepoint are, for the phases that no collector's timer tells. The
 * scheduler's tick interrupts them anyway, so this adds no interrupt, needs no timer for each
 * thread, and sees the first long pause too. HotSpot keeps its frame pointers.
 */
#pragma once

#include "bpf/core/spinners.h"
#include "bpf/kinds/safepoint.h"

#define SAMPLE_WORKERS_AFTER_NS (3 * NS_PER_MS)
/* Every tick at 250 Hz, and about as often at any faster rate. */
#define WORKER_SAMPLE_GAP_NS (3200 * NS_PER_US)
#define WORKER_SAMPLES_RING_SHARE 4

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u64);
} worker_sampled SEC(".maps");

static __always_inline bool is_due_for_sample(u64 now)
{
	u32 zero = 0;
	u64 *last = bpf_map_lookup_elem(&worker_sampled, &zero);

	if (!last || now - *last < WORKER_SAMPLE_GAP_NS)
		return false;
	*last = now;
	return ring_backlog() <
	       bpf_ringbuf_query(&records, BPF_RB_RING_SIZE) / WORKER_SAMPLES_RING_SHARE;
}

static __always_inline void walk_frames(struct record_worker *record)
{
	struct pt_regs regs;
	u32 depth = 1;

	bpf_probe_read_kernel(&regs, sizeof(regs), saved_regs(current_task(), false));
	record->pcs[0] = REGS_PC(&regs);
	record->leaf_caller = REGS_LR(&regs) ?: READ_USER(u64, REGS_SP(&regs));
	for (u64 fp = REGS_FP(&regs); depth < WORKER_FRAMES; depth++) {
		u64 caller = READ_USER(u64, fp + sizeof(u64));

		if (!caller)
			break;
		record->pcs[depth] = caller;
		fp = READ_USER(u64, fp);
	}
	record->depth = depth;
}

SEC("raw_tp")
int on_timer(void *ctx)
{
	u64 ids = bpf_get_current_pid_tgid();
	struct jvm *jvm = find_jvm(ids >> 32);

	if (!jvm || !jvm->in_safepoint)
		return 0;

	u64 now = bpf_ktime_get_ns();

	note_timer(now);
	if (!jvm->config.operations.samples_workers || now - jvm->begun < SAMPLE_WORKERS_AFTER_NS ||
	    READ_USER(u32, jvm->config.state) != VM_SYNCHRONIZED || !is_due_for_sample(now))
		return 0;

	struct record_worker *record = reserve_optional(sizeof(*record), RECORD_WORKER,
							jvm->config.id, current_tid(ids), now);

	if (!record)
		return 0;
	record->episode = current_safepoint(jvm);
	walk_frames(record);
	submit(record);
	return 0;
}
