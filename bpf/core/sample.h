/*
 * Where an awaited thread is. Nothing interrupts it for this: each timer tick saves its registers
 * anyway, and the thread that waits for it shares its memory, so it can copy the stack. The Java
 * frames there cannot have changed since, because returning from one is a poll.
 */
#pragma once

#include "bpf/core/hooks.h"
#include "bpf/core/ring.h"
#include "bpf/core/task.h"

/* After this many samples of one thread, each further one is taken from ever fewer looks. */
#define DENSE_SAMPLES 8

/* Inlined, clang spills every word, and the chain of calls outgrows the verifier's stack. */
static __noinline u64 digest_registers(const struct pt_regs *regs)
{
	const u64 *words = (const u64 *)regs;
	u64 digest = 1;

	for (u32 i = 0; i < sizeof(*regs) / sizeof(u64); i++)
		digest = (digest ^ words[i]) * 0x100000001b3ULL;
	return digest;
}

/* Half of the verifier's stack, and then some, on AArch64. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, u64[sizeof(struct pt_regs) / sizeof(u64)]);
} regs_scratch SEC(".maps");

/* It lasts until the next call on this CPU. */
static __always_inline struct pt_regs *copy_saved_regs(struct task_struct *task)
{
	u32 zero = 0;
	struct pt_regs *regs = bpf_map_lookup_elem(&regs_scratch, &zero);

	if (!regs || bpf_probe_read_kernel(regs, sizeof(*regs), saved_regs(task, false)))
		return NULL;
	return regs;
}

static __always_inline void record_sample(struct jvm *jvm, const struct awaited *thread,
					  const struct pt_regs *regs, enum sample_kind kind)
{
	struct record_sample *record = reserve(sizeof(*record), RECORD_SAMPLE, jvm->config.id,
					       thread->tid, bpf_ktime_get_ns());
	u32 size = 0;

	if (!record)
		return;
	record->pc = REGS_PC(regs);
	record->sp = REGS_SP(regs);
	record->fp = REGS_FP(regs);
	record->lr = REGS_LR(regs);
	record->bcp = REGS_BCP(regs);
	record->kind = kind;
	record->mounted = thread_mounted_on(jvm, thread->java_thread);
	for (int i = 0; i < 3; i++)
		record->anchor[i] = READ_USER(u64, thread->java_thread + jvm->config.anchor[i]);
	/* In steps, because the stack may end. */
	for (; size < STACK_COPY_BYTES; size += USER_BLOCK_BYTES)
		if (!read_user_block(record->stack + size, record->sp + size, USER_BLOCK_BYTES))
			break;
	record->stack_size = size;
	submit(record);
}

/*
 * Registers count only if they changed since the last look: the first ones seen may be from long
 * before the episode. Those of a thread that sleeps in a fault are current in any case, and so
 * are those of one that a tick has found inside the kernel.
 */
static __always_inline void sample_thread(struct jvm *jvm, struct awaited *thread, bool is_late)
{
	struct task_struct *task = thread->task;
	struct pt_regs *regs = copy_saved_regs(task);
	struct wait wait;

	if (!regs)
		return;
	read_wait(&wait, task, false);

	bool in_fault = wait.flags && wait.syscall < 0;
	u64 digest = digest_registers(regs) + in_fault + BPF_CORE_READ(task, stime);
	bool is_news = thread->registers ? digest != thread->registers : in_fault;

	if (is_news && !is_late)
		return;
	thread->registers = digest;
	if (!is_news || (wait.flags && !in_fault))
		return;
	thread->looks++;
	if (thread->looks % (thread->looks / DENSE_SAMPLES + 1) == 0)
		record_sample(jvm, thread, regs, in_fault ? SAMPLE_IN_FAULT : SAMPLE_RUNNING);
}
