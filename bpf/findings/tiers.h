/* Where a JVM's threads run, on a slow timer of each CPU. User space finds the methods' tiers. */
#pragma once

#include "bpf/core/ring.h"

SEC("perf_event")
int on_cpu_timer(struct pt_regs *registers)
{
	u64 ids = bpf_get_current_pid_tgid();
	struct jvm *jvm = find_jvm(ids >> 32);

	/* Samples are many, and each matters little: they leave room for the rest. */
	if (!jvm || !jvm->config.findings.samples_tiers ||
	    ring_backlog() > bpf_ringbuf_query(&records, BPF_RB_RING_SIZE) / 2)
		return 0;

	struct record_tier_sample *record = reserve_optional(
		sizeof(*record), RECORD_TIER_SAMPLE, jvm->config.id, ids, bpf_ktime_get_ns());

	if (!record)
		return 0;
	record->pc = REGS_PC(registers);
	submit(record);
	return 0;
}
