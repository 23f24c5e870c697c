/* Compiled methods that are invalidated inside a safepoint. The JVM keeps no count of these. */
#pragma once

#include "bpf/findings/paused.h"

#define NMETHOD_IN_USE 0

/* nmethod::make_not_entrant */
SEC("uprobe")
int BPF_KPROBE(on_invalidate, u64 nmethod)
{
	struct jvm *jvm = current_jvm_if_paused();

	if (!jvm)
		return 0;

	const struct finding_config *config = &jvm->config.findings;
	struct jvm_status *status = status_of(jvm->config.id);

	if (!config->nmethod_state_offset ||
	    READ_USER(u8, nmethod + config->nmethod_state_offset) != NMETHOD_IN_USE)
		return 0;

	u32 safepoint = safepoint_counter(jvm);
	u64 before = status->invalidated;
	bool is_first = status->invalidating_safepoint != safepoint;

	/* In this order, so that user space never takes this count for the last safepoint's. */
	*(volatile u32 *)&status->invalidating_safepoint = safepoint;
	*(volatile u64 *)&status->invalidated = before + 1;
	if (!is_first)
		return 0;

	struct record_invalidation *record = reserve(sizeof(*record), RECORD_INVALIDATION,
						     jvm->config.id, 0, bpf_ktime_get_ns());

	if (!record)
		return 0;
	record->invalidated_before = before;
	record->compiled_methods = READ_USER(u64, config->compiled_methods);
	record->compile_ticks = READ_USER(u64, config->compile_ticks);
	record->safepoint = safepoint;
	record->dependencies_recorded = READ_USER(u8, config->dependencies_recorded);
	submit(record);
	return 0;
}
