/* The JVM's list of Java threads, and its VM thread. */
#include <errno.h>

#include "jvm/hotspot/mangled.h"
#include "jvm/internal.h"

#define MAX_THREADS 65536
#define MAX_OFFSET 65536
/* A ThreadSafepointState points back to its thread from here. */
#define STATE_THREAD 8

/* 0 for what is absent or absurd. */
static uint32_t offset_of(uint64_t member)
{
	return member < MAX_OFFSET ? member : 0;
}

static void add_thread(const struct jvm *jvm, uint64_t address, jvm_thread_list *threads)
{
	uint64_t os_thread = memory_word(jvm->memory, address + jvm->vm.thread_os_thread);
	pid_t tid = memory_int(jvm->memory, os_thread + jvm->vm.os_thread_id);

	if (tid > 0)
		*vec_push(threads) = (struct jvm_thread){address, tid};
}

static int walk_chain(const struct jvm *jvm, size_t limit, jvm_thread_list *threads)
{
	uint64_t thread = memory_word(jvm->memory, jvm->vm.thread_chain);

	for (; thread && limit; limit--) {
		add_thread(jvm, thread, threads);
		thread = memory_word(jvm->memory, thread + jvm->vm.thread_next);
	}
	return thread ? -E2BIG : 0;
}

/* The JVM replaces the list whenever a thread starts or ends, and frees the old one. */
static int walk_list(const struct jvm *jvm, size_t limit, jvm_thread_list *threads)
{
	for (int attempt = 0; attempt < 8; attempt++) {
		uint64_t list = memory_word(jvm->memory, jvm->vm.thread_list);
		size_t length = memory_uint(jvm->memory, list + jvm->vm.list_length, 4);
		uint64_t array = memory_word(jvm->memory, list + jvm->vm.list_threads);
		size_t count = MIN(length, limit);
		uint64_t *addresses = xcalloc(count, sizeof(*addresses));
		bool is_whole = memory_read(jvm->memory, array, addresses, count * 8) &&
				memory_word(jvm->memory, jvm->vm.thread_list) == list;

		for (size_t i = 0; is_whole && i < count; i++)
			add_thread(jvm, addresses[i], threads);
		free(addresses);
		if (is_whole)
			return length > limit ? -E2BIG : 0;
	}
	return -EAGAIN;
}

static int walk(const struct jvm *jvm, size_t limit, jvm_thread_list *threads)
{
	if (vm_has(jvm->vm.thread_next))
		return walk_chain(jvm, limit, threads);
	return walk_list(jvm, limit, threads);
}

int jvm_threads(struct jvm *jvm, jvm_thread_list *threads)
{
	threads->count = 0;
	return walk(jvm, MAX_THREADS, threads);
}

/* The field is not exported, but is declared just before one that is. */
static uint32_t find_safepoint_state(const struct jvm *jvm, jvm_thread_list *threads)
{
	uint32_t offset = offset_of(jvm->vm.thread_saved_pc - 8);

	vec_each(thread, threads) {
		uint64_t state = memory_word(jvm->memory, thread->address + offset);

		if (memory_word(jvm->memory, state + STATE_THREAD) == thread->address)
			return offset;
	}
	return 0;
}

bool jvm_find_threads(struct jvm *jvm)
{
	const struct vm_structs *vm = &jvm->vm;
	struct jvm_layout *layout = &jvm->layout;
	uint64_t list = vm_has(vm->thread_next) ? vm->thread_chain : vm->thread_list;
	jvm_thread_list threads = {0};

	layout->thread_list = vm_has(list) ? list : 0;
	layout->list_length = offset_of(vm->list_length);
	layout->list_threads = offset_of(vm->list_threads);
	layout->thread_next = offset_of(vm->thread_next);
	layout->thread_os_thread = offset_of(vm->thread_os_thread);
	layout->thread_state = offset_of(vm->thread_state);
	layout->anchor_sp = offset_of(vm->thread_anchor + vm->anchor_sp);
	layout->anchor_pc = offset_of(vm->thread_anchor + vm->anchor_pc);
	layout->anchor_fp = offset_of(vm->thread_anchor + vm->anchor_fp);
	layout->os_thread_id = offset_of(vm->os_thread_id);
	layout->state_in_native = offset_of(vm->state_in_native);
	layout->state_blocked = offset_of(vm->state_blocked);

	walk(jvm, 16, &threads);
	layout->thread_safepoint_state = find_safepoint_state(jvm, &threads);

	/*
	 * The third Java thread starts after the VM thread, when the flags and the heap's managers
	 * are there. The second may not: from JDK 26, one loads the archived heap before that.
	 */
	bool is_up = threads.count > 2;

	vec_free(&threads);
	return is_up;
}

static bool has_ns_tid(int thread, void *tid)
{
	struct process_status status;

	return !process_status(thread, &status) && status.ns_pid == *(pid_t *)tid;
}

static bool is_named_vm_thread(int thread, void *context UNUSED)
{
	char name[32];

	process_read(thread, "comm", name, sizeof(name));
	return !strcmp(name, "VM Thread\n");
}

pid_t jvm_vm_thread(struct jvm *jvm)
{
	if (jvm->vm_thread)
		return jvm->vm_thread;

	/* Any Java thread can call itself "VM Thread", so the name comes second. */
	uint64_t variable = jvm_symbol(jvm, VM_THREAD);
	uint64_t thread = memory_word(jvm->memory, variable);
	uint64_t os_thread = memory_word(jvm->memory, thread + jvm->vm.thread_os_thread);
	pid_t tid = memory_int(jvm->memory, os_thread + jvm->vm.os_thread_id);

	if (tid > 0)
		jvm->vm_thread = process_find_thread(jvm->process, has_ns_tid, &tid);
	if (!jvm->vm_thread)
		jvm->vm_thread = process_find_thread(jvm->process, is_named_vm_thread, NULL);
	return jvm->vm_thread;
}
