/*
 * Class unloading inside a safepoint, which passes three probes in turn. The first notes the counts
 * of classes and arenas, and which of the collector's timed phases come next. The second notes when
 * the purge begins. The third reads those phases' stamps and the new counts, and makes the record.
 */
#pragma once

#include "bpf/findings/paused.h"

/*
 * A collector times its phases in a GCTimer, logged or not. vmStructs does not describe it; it is
 * the same from JDK 11 on, and user space checks what is read.
 */
#define TIMER_PHASES 40 /* GrowableArray<GCPhase> * */
#define TIMER_OPEN_PHASES 48
#define TIMER_OPEN_COUNT 72
#define PHASE_BYTES 56
#define PHASE_START 16
#define PHASE_END 32

/* SystemDictionary::do_unloading times two phases; on JDK 11, four if it cleans the tables too. */
SEC("uprobe")
int BPF_KPROBE(on_unlink, u64 timer, bool cleans_tables)
{
	struct jvm *jvm = current_jvm_if_paused();

	if (!jvm)
		return 0;

	const struct finding_config *config = &jvm->config.findings;
	struct unloading *state = &jvm->unloading;
	u32 open_count = READ_USER(u32, timer + TIMER_OPEN_COUNT);

	state->timer = open_count ? timer : 0;
	state->outer_phase =
		READ_USER(u32, timer + TIMER_OPEN_PHASES + (open_count - 1) * sizeof(u32));
	state->first_phase = READ_USER(u32, READ_USER(u64, timer + TIMER_PHASES));
	state->last_phase = state->first_phase + (config->is_jdk_11 && cleans_tables ? 3 : 1);
	state->safepoint = safepoint_counter(jvm);
	state->classes = READ_USER(u64, config->class_count);
	state->arenas = READ_USER(u64, config->arena_deaths);
	state->unlink_began = bpf_ktime_get_ns();
	return 0;
}

/* ClassLoaderDataGraph::purge */
SEC("uprobe")
int BPF_KPROBE(on_purge)
{
	struct jvm *jvm = current_jvm_if_paused();

	if (jvm)
		jvm->unloading.purge_began = bpf_ktime_get_ns();
	return 0;
}

static __always_inline void read_phases(struct record_unloading *record,
					const struct unloading *state, u64 phases)
{
	u64 first = phases + (u64)state->first_phase * PHASE_BYTES;
	u64 last = phases + (u64)state->last_phase * PHASE_BYTES;
	u64 outer = phases + (u64)state->outer_phase * PHASE_BYTES;

	record->unlink_start = READ_USER(s64, first + PHASE_START);
	record->unlink_end = READ_USER(s64, last + PHASE_END);
	record->outer_end = READ_USER(s64, outer + PHASE_END);
	uprobe_read_text(record->unlink_name, sizeof(record->unlink_name), READ_USER(u64, first));
}

/* The end of that purge. */
SEC("uprobe")
int BPF_KPROBE(on_purged)
{
	struct jvm *jvm = current_jvm_if_paused();

	if (!jvm || !jvm->unloading.timer || jvm->unloading.safepoint != safepoint_counter(jvm))
		return 0;

	const struct finding_config *config = &jvm->config.findings;
	struct unloading *state = &jvm->unloading;
	u64 phases = READ_USER(u64, READ_USER(u64, state->timer + TIMER_PHASES) +
					    config->array_data_offset);
	u64 classes = state->classes - READ_USER(u64, config->class_count);

	state->timer = 0;
	if (!classes)
		return 0;

	struct record_unloading *record =
		reserve(sizeof(*record), RECORD_UNLOADING, jvm->config.id, 0, bpf_ktime_get_ns());

	if (!record)
		return 0;
	record->unlink_began = state->unlink_began;
	record->purge_began = state->purge_began;
	record->classes = classes;
	record->arenas = READ_USER(u64, config->arena_deaths) - state->arenas;
	read_phases(record, state, phases);
	submit(record);
	return 0;
}
