/* A copy of a JVM's counters as it exits: a short program is gone before user space has looked. */
#pragma once

#include "bpf/core/ring.h"

/* perfMemory_exit */
SEC("uprobe")
int BPF_KPROBE(on_counters_exit)
{
	struct jvm *jvm = current_jvm();
	u64 start = jvm ? READ_USER(u64, jvm->config.findings.counters_start) : 0;

	if (!start)
		return 0;

	struct record_counters *record =
		reserve(sizeof(*record), RECORD_COUNTERS, jvm->config.id, 0, bpf_ktime_get_ns());

	if (!record)
		return 0;

	u64 size = READ_USER(u64, jvm->config.findings.counters_top) - start;

	if (size > sizeof(record->bytes))
		size = sizeof(record->bytes);
	if (!uprobe_read(record->bytes, size, start)) {
		discard(record);
		return 0;
	}
	record->size = size;
	submit(record);
	return 0;
}
