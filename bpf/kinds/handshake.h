/*
 * Handshakes: the VM thread runs those for all threads, and the requester those for one, so several
 * can be in progress. Their ends are plain probes on the function's exits, not return probes.
 */
#pragma once

#include "bpf/kinds/safepoint.h"

#define MAX_HANDSHAKES 1024

/* Each of these objects starts with its vtable pointer. vmStructs describes none of them. */
#define VM_HANDSHAKE_OPERATION_OFFSET 16
#define OPERATION_CLOSURE_OFFSET 8
#define CLOSURE_NAME_OFFSET 8

struct handshake {
	u64 begun;
	u64 target; /* its JavaThread; 0: all threads */
	struct awaited awaited;
};

/* By the kernel's own TID of the thread that runs it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_HANDSHAKES);
	__type(key, u32);
	__type(value, struct handshake);
} handshakes SEC(".maps");

static __always_inline int begin_handshake(u64 closure, u64 target)
{
	struct jvm *jvm = current_jvm();
	u32 tid = bpf_get_current_pid_tgid();
	struct handshake handshake = {.begun = bpf_ktime_get_ns(), .target = target};

	if (!jvm)
		return 0;
	if (bpf_map_update_elem(&handshakes, &tid, &handshake, BPF_NOEXIST)) {
		__sync_fetch_and_add(&lost_records, 1);
		return 0;
	}
	__sync_fetch_and_add(&jvm->handshakes, 1);
	if (!target) {
		if (jvm->in_safepoint)
			follow_safepoint(jvm, handshake.begun, false);
		reset_scan(jvm);
	}

	struct task_struct *task = current_task();
	u8 flags = hold_window(jvm, handshake.begun);
	struct record_begin *record = reserve(sizeof(*record), RECORD_HANDSHAKE_BEGIN,
					      jvm->config.id, tid_of(task, false), handshake.begun);

	if (!record)
		return 0;
	record->head.flags = flags;
	record->serial = 0;
	record->operation = READ_USER(u64, closure + CLOSURE_NAME_OFFSET);
	read_identity(&record->who, jvm, task, false);
	submit(record);
	return 0;
}

SEC("uprobe")
int BPF_KPROBE(handshake_all, void *vm_operation)
{
	u64 operation = READ_USER(u64, vm_operation + VM_HANDSHAKE_OPERATION_OFFSET);

	return begin_handshake(READ_USER(u64, operation + OPERATION_CLOSURE_OFFSET), 0);
}

/* JDK 17 */
SEC("uprobe")
int BPF_KPROBE(handshake_one, void *closure, void *target)
{
	return begin_handshake((u64)closure, (u64)target);
}

/* JDK 21 and later */
SEC("uprobe")
int BPF_KPROBE(handshake_listed, void *closure, void *threads, void *target)
{
	return begin_handshake((u64)closure, (u64)target);
}

/* A thread has polled, and is about to run a handshake's closure itself. */
SEC("uprobe")
int BPF_KPROBE(handshake_poll, void *handshake_state)
{
	struct jvm *jvm = current_jvm();

	/* A HandshakeState starts with the thread that it belongs to. */
	if (jvm && jvm->handshakes)
		record_thread(jvm, RECORD_HANDSHAKE_POLL, current_task(),
			      READ_USER(u64, handshake_state), true);
	return 0;
}

SEC("uprobe")
int handshake_end(struct pt_regs *ctx)
{
	struct jvm *jvm = current_jvm();
	u32 tid = bpf_get_current_pid_tgid();

	if (!jvm || bpf_map_delete_elem(&handshakes, &tid))
		return 0;
	__sync_fetch_and_add(&jvm->handshakes, -1);

	struct record *record = reserve(sizeof(*record), RECORD_HANDSHAKE_END, jvm->config.id,
					tid_of(current_task(), false), bpf_ktime_get_ns());

	if (release_window_for(record, jvm, true))
		submit_closing(record);
	return 0;
}

__noinline int check_target(u32 tgid, u32 tid, u64 now)
{
	struct jvm *jvm = find_jvm(tgid);
	struct handshake *handshake = bpf_map_lookup_elem(&handshakes, &tid);

	if (!jvm || !handshake)
		return 0;
	if (!handshake->awaited.java_thread &&
	    !start_awaiting(jvm, &handshake->awaited, handshake->target, true))
		return 0;
	record_mark(jvm, RECORD_CHECKED, tid_of(current_task(), false));
	sample_thread(jvm, &handshake->awaited, now - handshake->begun >= LATE_NS);
	return 0;
}

/* For the current thread, as it backs off: if it runs a handshake, whom is it waiting for? */
static __always_inline void check_handshake(u32 tgid, u32 tid, u64 now)
{
	struct handshake *handshake = bpf_map_lookup_elem(&handshakes, &tid);

	if (handshake && handshake->target)
		check_target(tgid, tid, now);
	else if (handshake)
		check_awaited(tgid, now - handshake->begun);
}
