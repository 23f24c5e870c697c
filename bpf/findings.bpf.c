/*
 * The evidence for findings. No probe here is on the path of a safepoint that neither invalidates
 * code nor unloads classes. It reads no kernel structure, so loading it needs no kernel BTF.
 */
#include "vmlinux.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/core/user_memory.h"
#include "bpf/findings/records.h"

#define VM_SYNCHRONIZED 2
#define NMETHOD_IN_USE 0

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

struct bpf_pidns_info {
	u32 pid, tgid;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, FINDING_JVMS);
	__type(key, struct finding_key);
	__type(value, struct finding_config);
} configs SEC(".maps");

/* By the JVM's id. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, FINDING_JVMS);
	__type(key, u32);
	__type(value, struct finding_state);
} states SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, FINDING_RING_BYTES);
} evidence SEC(".maps");

/* 0 where the tracer sees the kernel's own PIDs. Else JVMs go by their own namespaces' PIDs. */
const volatile __u64 namespace_device;
__u32 namespaces[FINDING_NAMESPACES];
__u64 lost;

/* Global, so that the verifier goes through its loop only once. */
__noinline u64 find_own_namespace(void)
{
	struct bpf_pidns_info ids;

	for (int i = 0; i < FINDING_NAMESPACES && namespaces[i]; i++)
		if (!bpf_get_ns_current_pid_tgid(namespace_device, namespaces[i], &ids,
						 sizeof(ids)))
			return (u64)namespaces[i] << 32 | ids.tgid;
	return 0;
}

static __always_inline struct finding_config *current_config(void)
{
	u64 ids = namespace_device ? find_own_namespace() : bpf_get_current_pid_tgid() >> 32;
	struct finding_key key = {ids >> 32, ids};

	return bpf_map_lookup_elem(&configs, &key);
}

static __always_inline struct finding_state *state_in_safepoint(struct finding_config *jvm)
{
	if (READ_USER(u32, jvm->safepoint_state) != VM_SYNCHRONIZED)
		return NULL;
	return bpf_map_lookup_elem(&states, &jvm->id);
}

static __always_inline void *reserve(u64 size, u32 type, struct finding_config *jvm)
{
	struct finding_record *head = bpf_ringbuf_reserve(&evidence, size, 0);

	if (!head)
		return NULL;
	*head = (struct finding_record){type, jvm->id, bpf_ktime_get_ns()};
	return head;
}

static __always_inline int count_loss(void)
{
	__sync_fetch_and_add(&lost, 1);
	return 0;
}

static __always_inline int submit(void *record)
{
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	return 0;
}

SEC("perf_event")
int on_cpu_timer(struct pt_regs *registers)
{
	struct finding_config *jvm = current_config();
	struct finding_sample *sample;

	/* Samples are many, and each matters little: they leave room for the rest. */
	if (!jvm || !jvm->sampled ||
	    bpf_ringbuf_query(&evidence, BPF_RB_AVAIL_DATA) > FINDING_RING_BYTES / 2)
		return 0;
	sample = reserve(sizeof(*sample), FINDING_SAMPLE, jvm);
	if (!sample)
		return 0;
	sample->pc = REGS_PC(registers);
	sample->tid = bpf_get_current_pid_tgid();
	sample->cpu = bpf_get_smp_processor_id();
	return submit(sample);
}

/* nmethod::make_not_entrant. The JVM keeps no count of these. */
SEC("uprobe")
int BPF_KPROBE(on_invalidate, u64 nmethod)
{
	struct finding_config *jvm = current_config();
	struct finding_state *state = jvm ? state_in_safepoint(jvm) : NULL;
	struct finding_invalidation *record;
	u32 safepoint;

	if (!state || !jvm->nmethod_state_offset ||
	    READ_USER(u8, nmethod + jvm->nmethod_state_offset) != NMETHOD_IN_USE)
		return 0;
	safepoint = READ_USER(u32, jvm->safepoint_counter);
	state->invalidated++;
	if (state->invalidating_safepoint == safepoint)
		return 0;
	state->invalidating_safepoint = safepoint;
	record = reserve(sizeof(*record), FINDING_INVALIDATION, jvm);
	if (!record)
		return count_loss();
	record->invalidated_before = state->invalidated - 1;
	record->compiled_methods = READ_USER(u64, jvm->compiled_methods);
	record->compile_ticks = READ_USER(u64, jvm->compile_ticks);
	record->safepoint = safepoint;
	record->dependencies_recorded = READ_USER(u8, jvm->dependencies_recorded);
	return submit(record);
}

/* SystemDictionary::do_unloading. It times two phases; on JDK 11, four if its second argument says
 * so. */
SEC("uprobe")
int BPF_KPROBE(on_unlink, u64 timer, bool cleans_tables)
{
	struct finding_config *jvm = current_config();
	struct finding_state *state = jvm ? state_in_safepoint(jvm) : NULL;
	u32 open_count;

	if (!state)
		return 0;
	open_count = READ_USER(u32, timer + TIMER_OPEN_COUNT);
	state->timer = open_count ? timer : 0;
	state->outer_phase =
		READ_USER(u32, timer + TIMER_OPEN_PHASES + (open_count - 1) * sizeof(u32));
	state->first_phase = READ_USER(u32, READ_USER(u64, timer + TIMER_PHASES));
	state->last_phase = state->first_phase + (jvm->is_jdk_11 && cleans_tables ? 3 : 1);
	state->unloading_safepoint = READ_USER(u32, jvm->safepoint_counter);
	state->classes = READ_USER(u64, jvm->class_count);
	state->arenas = READ_USER(u64, jvm->arena_deaths);
	state->unlink_began = bpf_ktime_get_ns();
	return 0;
}

/* ClassLoaderDataGraph::purge */
SEC("uprobe")
int BPF_KPROBE(on_purge)
{
	struct finding_config *jvm = current_config();
	struct finding_state *state = jvm ? state_in_safepoint(jvm) : NULL;

	if (state)
		state->purge_began = bpf_ktime_get_ns();
	return 0;
}

/* The end of that purge. */
SEC("uprobe")
int BPF_KPROBE(on_purged)
{
	struct finding_config *jvm = current_config();
	struct finding_state *state = jvm ? state_in_safepoint(jvm) : NULL;
	struct finding_unloading *record;
	u64 phases, first, outer, classes;

	if (!state || !state->timer ||
	    state->unloading_safepoint != READ_USER(u32, jvm->safepoint_counter))
		return 0;
	phases = READ_USER(u64,
			   READ_USER(u64, state->timer + TIMER_PHASES) + jvm->array_data_offset);
	state->timer = 0;
	classes = state->classes - READ_USER(u64, jvm->class_count);
	if (!classes)
		return 0;
	record = reserve(sizeof(*record), FINDING_UNLOADING, jvm);
	if (!record)
		return count_loss();
	first = phases + (u64)state->first_phase * PHASE_BYTES;
	outer = phases + (u64)state->outer_phase * PHASE_BYTES;
	record->unlink_began = state->unlink_began;
	record->purge_began = state->purge_began;
	record->classes = classes;
	record->arenas = READ_USER(u64, jvm->arena_deaths) - state->arenas;
	record->unlink_start = READ_USER(s64, first + PHASE_START);
	record->unlink_end =
		READ_USER(s64, phases + (u64)state->last_phase * PHASE_BYTES + PHASE_END);
	record->outer_end = READ_USER(s64, outer + PHASE_END);
	bpf_probe_read_user_str(record->unlink_name, sizeof(record->unlink_name),
				(void *)READ_USER(u64, first));
	return submit(record);
}

/* perfMemory_exit. A short program is gone before user space has looked at its counters. */
SEC("uprobe")
int BPF_KPROBE(on_counters_exit)
{
	struct finding_config *jvm = current_config();
	struct finding_counters *record;
	u64 start, size;

	if (!jvm)
		return 0;
	start = READ_USER(u64, jvm->counters_start);
	if (!start)
		return 0;
	record = reserve(sizeof(*record), FINDING_COUNTERS, jvm);
	if (!record)
		return count_loss();
	size = READ_USER(u64, jvm->counters_top) - start;
	if (size > sizeof(record->bytes))
		size = sizeof(record->bytes);
	record->size = bpf_probe_read_user(record->bytes, size, (void *)start) ? 0 : size;
	return submit(record);
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
