/*
 * Handshakes: the VM thread runs those for all threads, and the requester those for one, so several
 * can be in progress. Their ends are plain probes on the function's exits, not return probes.
 */
#pragma once

#include "bpf/kinds/safepoint.h"

/* Each of these objects starts with its vtable pointer. vmStructs describes none of them. */
#define VM_HANDSHAKE_OPERATION_OFFSET 16
#define OPERATION_CLOSURE_OFFSET 8
#define CLOSURE_NAME_OFFSET 8

static __always_inline int begin_handshake(u64 closure, bool is_with_all, u64 target)
{
	struct jvm *jvm = current_jvm();

	if (!jvm)
		return 0;

	u64 now = bpf_ktime_get_ns();
	struct operation name = {OPERATION_TEXT, READ_USER(u64, closure + CLOSURE_NAME_OFFSET)};

	/* This is the VM thread then, which may not have slept since its last safepoint. */
	if (is_with_all) {
		if (jvm->in_safepoint)
			follow_safepoint(jvm, now, false);
		reset_scan(jvm);
	}
	begin_episode(jvm, PROBED_HANDSHAKE, name, target, now);
	return 0;
}

SEC("uprobe")
int BPF_KPROBE(handshake_all, void *vm_operation)
{
	u64 operation = READ_USER(u64, vm_operation + VM_HANDSHAKE_OPERATION_OFFSET);

	return begin_handshake(READ_USER(u64, operation + OPERATION_CLOSURE_OFFSET), true, 0);
}

/* JDK 17 */
SEC("uprobe")
int BPF_KPROBE(handshake_one, void *closure, void *target)
{
	return begin_handshake((u64)closure, false, (u64)target);
}

/* JDK 21 and later */
SEC("uprobe")
int BPF_KPROBE(handshake_listed, void *closure, void *threads, void *target)
{
	return begin_handshake((u64)closure, false, (u64)target);
}

/* A thread has polled, and is about to run a handshake's closure itself. */
SEC("uprobe")
int BPF_KPROBE(handshake_poll, void *handshake_state)
{
	struct jvm *jvm = current_jvm();

	/* A HandshakeState starts with the thread that it belongs to. */
	if (jvm && jvm->episodes)
		record_thread(jvm, EPISODE(PROBED_HANDSHAKE, 0), RECORD_BLOCK, current_task(),
			      READ_USER(u64, handshake_state), true);
	return 0;
}

SEC("uprobe")
int handshake_end(struct pt_regs *ctx)
{
	struct jvm *jvm = current_jvm();

	if (jvm)
		end_episode(jvm, PROBED_HANDSHAKE);
	return 0;
}

__noinline int check_target(u32 tgid, u32 tid, u64 now)
{
	struct jvm *jvm = find_jvm(tgid);
	struct open_episode *open = bpf_map_lookup_elem(&open_episodes, &tid);

	if (!jvm || !open)
		return 0;
	if (!open->awaited.java_thread &&
	    !start_awaiting(jvm, open->episode, &open->awaited, open->target, true))
		return 0;
	record_mark(jvm, open->episode, RECORD_CHECKED, tid_of(current_task(), false));
	sample_thread(jvm, &open->awaited, now - open->begun >= LATE_NS);
	return 0;
}

/* If the current thread runs a handshake and is backing off: whom is it waiting for? */
static __always_inline void handshake_thread_leaves(u32 tgid, u32 tid, const struct wait *wait,
						    u64 now)
{
	if (wait->flags & WAIT_DEAD)
		bpf_map_delete_elem(&open_episodes, &tid);
	if (!is_timer_sleep(wait))
		return;

	struct open_episode *open = bpf_map_lookup_elem(&open_episodes, &tid);

	if (open && open->target)
		check_target(tgid, tid, now);
	else if (open)
		check_awaited(tgid, now - open->begun);
}
