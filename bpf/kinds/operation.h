/*
 * What a safepoint's operation did, and who asked for it. It is all copied as the end is recorded:
 * the collector's figures stay until its next collection, and the requester sleeps, with the
 * operation on its stack, until the VM thread wakes it.
 *
 * JDK 8 and 11 run every operation that is queued in one safepoint. There the VM thread's timer and
 * its scheduler events look which one is running, and the longest stands for the safepoint.
 */
#pragma once

#include "bpf/episode.h"
#include "bpf/kinds/attach_client.h"
#include "bpf/shared/gc_stat.h"

/* No collection is this short. */
#define EMPTY_NS (30 * NS_PER_US)
#define WORTH_A_REQUESTER_NS (500 * NS_PER_US)
/* In a VM_Operation, after its vtable. */
#define CALLING_THREAD_WORD 1

static __always_inline u64 last_stat(struct jvm *jvm, int manager)
{
	return READ_USER(u64, jvm->config.operations.last_stat[manager]);
}

static __always_inline void operation_begins(struct jvm *jvm, u64 now)
{
	const struct operation_config *config = &jvm->config.operations;
	struct running_operation *running = &jvm->operation;

	/* Collections from before the first safepoint that is seen are not its own. */
	if (!running->has_numbers && config->last_stat[0]) {
		running->has_numbers = true;
		for (int manager = 0; manager < GC_MANAGERS; manager++)
			running->collections[manager] = READ_USER(u64, last_stat(jvm, manager));
	}
	running->longest = READ_USER(u64, config->current);
	if (jvm->config.operation_is_object)
		running->vtable = READ_USER(u64, running->longest);
	if (!jvm->config.stops_by_lock)
		return;
	running->last = running->longest_ns = 0;
	running->looked = now;
	running->time_before = READ_USER(u64, config->time_in_operations);
}

/* For the VM thread on JDK 8 and 11, once every thread has stopped. */
static __always_inline void operation_look(struct jvm *jvm, u64 now)
{
	struct running_operation *running = &jvm->operation;
	u64 current = READ_USER(u64, jvm->config.operations.current);

	if (current != running->last)
		running->since =
			running->looked > jvm->synchronized ? running->looked : jvm->synchronized;
	running->last = current;
	running->looked = now;
	if (!current || now - running->since <= running->longest_ns)
		return;
	running->longest = current;
	running->longest_ns = now - running->since;
	running->vtable = READ_USER(u64, current);
}

/* JDK 8 and 11 take no stamp after their cleanup, but they add up their operations' time. */
static __always_inline u64 operation_began(struct jvm *jvm, u64 now)
{
	u64 address = jvm->config.operations.time_in_operations;

	if (!address || !jvm->synchronized || now - jvm->synchronized < WORTH_A_REQUESTER_NS)
		return 0;

	u64 worked = READ_USER(u64, address) - jvm->operation.time_before;

	return worked < now - jvm->synchronized ? now - worked : 0;
}

/* User space lists those that it has seen to be no collector's. */
static __always_inline bool is_quiet(struct jvm *jvm, u64 code)
{
	const u64 *quiet = status_of(jvm->config.id)->quiet;

	for (int i = 0; i < QUIET_OPERATIONS; i++)
		if (quiet[i] == ~code)
			return true;
	return false;
}

static __always_inline bool has_collected(struct jvm *jvm)
{
	return READ_USER(u64, last_stat(jvm, 0)) != jvm->operation.collections[0] ||
	       READ_USER(u64, last_stat(jvm, 1)) != jvm->operation.collections[1];
}

static __always_inline u64 pool_use(const struct operation_config *config, u64 usages, u32 pool)
{
	const struct memory_usage *pools = (void *)usages;

	return pool < config->pool_count ? READ_USER(u64, &pools[config->first_pool + pool].used)
					 : 0;
}

static __always_inline void copy_collected(struct collected *collected, struct jvm *jvm,
					   int manager)
{
	const struct operation_config *config = &jvm->config.operations;
	const struct gc_stat_info *stat = (void *)last_stat(jvm, manager);
	u64 number = READ_USER(u64, &stat->number);

	*collected = (struct collected){0};
	if (number == jvm->operation.collections[manager])
		return;

	u64 before = READ_USER(u64, &stat->before), after = READ_USER(u64, &stat->after);

	collected->number = jvm->operation.collections[manager] = number;
	collected->eden_after = pool_use(config, after, 0);
	for (u32 pool = 0; pool < MAX_HEAP_POOLS; pool++) {
		collected->before += pool_use(config, before, pool);
		collected->after += pool_use(config, after, pool);
	}
}

static __always_inline void copy_cause(struct record_operation *record, struct jvm *jvm)
{
	for (u32 at = 0; at < CAUSE_BYTES; at += sizeof(u64))
		*(u64 *)(record->cause + at) = READ_USER(u64, jvm->config.operations.cause + at);
}

static __noinline void copy_requester(struct record_operation *record, struct jvm *jvm)
{
	const struct jvm_config *config = &jvm->config;
	u64 thread = record->object[CALLING_THREAD_WORD];
	u64 os_thread = READ_USER(u64, thread + config->thread_os_thread);
	struct task_struct *task =
		find_task(jvm->pid_ns, READ_USER(u32, os_thread + config->os_thread_id));

	if (!task || (u32)BPF_CORE_READ(task, tgid) != jvm->tgid)
		return;
	record->head.tid = tid_of(task, false);
	record->java_thread = thread;
	read_identity(&record->who, jvm, task, false);
	for (int i = 0; i < 3; i++)
		record->anchor[i] = READ_USER(u64, thread + config->anchor[i]);
	/* On JDK 8 it has no name in the kernel, but nor has it Java frames. */
	if (is_attach_listener(&record->who) ||
	    (!record->anchor[0] &&
	     READ_USER(u32, thread + config->thread_state) == config->state_blocked))
		find_attach_client(&record->client);
}

/* The return address, and on AArch64 the frame pointer, lie just below the anchor's frame. */
static __always_inline void copy_requester_stack(struct record_operation *record)
{
	u64 start = record->anchor[0] - 2 * sizeof(u64), size = 0;

	for (; record->anchor[0] && size < REQUESTER_STACK_BYTES; size += USER_BLOCK_BYTES)
		if (!read_user_block(record->stack + size, start + size, USER_BLOCK_BYTES))
			break;
	record->stack_start = start;
	record->stack_size = size;
}

/* Global, so that the verifier checks it once and not for each caller. */
__noinline int record_operation(u64 episode, u64 now)
{
	struct jvm *jvm = current_jvm();

	if (!jvm)
		return 0;

	struct record_operation *record =
		reserve(sizeof(*record), RECORD_OPERATION, jvm->config.id, 0, now);

	if (!record)
		return 0;
	record->episode = episode;
	copy_collected(&record->collected[0], jvm, 0);
	copy_collected(&record->collected[1], jvm, 1);
	copy_cause(record, jvm);
	record->heap_used = READ_USER(u64, jvm->config.operations.heap_used);
	record->client.pid = 0;
	record->anchor[0] = 0;
	/* JDK 8 and 11 free an operation that nobody waits for. */
	if (read_user_block(record->object, jvm->operation.longest, sizeof(record->object)) &&
	    (!jvm->operation.vtable || jvm->operation.vtable == record->object[0]))
		copy_requester(record, jvm);
	copy_requester_stack(record);
	submit(record);
	return 0;
}

/* For the VM thread. `code` is the operation's type or vtable, `ns` how long it took. */
static __always_inline void operation_ends(struct jvm *jvm, u64 episode, u64 code, u64 ns, u64 now)
{
	if (ns >= WORTH_A_REQUESTER_NS || !is_quiet(jvm, code) ||
	    (jvm->config.stops_by_lock && ns >= EMPTY_NS && has_collected(jvm)))
		record_operation(episode, now);
}
