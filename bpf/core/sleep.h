/* What a thread sleeps for, when it is not a futex or a timer: a file, a mapping, memory. */
#pragma once

#include "bpf/core/ring.h"
#include "bpf/core/task.h"

/* __handle_mm_fault's frame is well within this distance of the saved registers. */
#define FAULT_SEARCH_WORDS 128
#define PAGE_OFFSET_MASK 0xfff

/*
 * A task does not say where it faulted, and the tracepoint that does would tax every fault on the
 * host, exists only on x86, and misses a fault that began before the trace. But while a task sleeps
 * in a fault, its struct vm_fault is on its kernel stack, and is easy to be sure of.
 */
__noinline int is_vm_fault(u64 address, u64 mm)
{
	struct vm_fault *fault = (void *)address;
	u64 page = BPF_CORE_READ(fault, address);

	if (!page || (page & PAGE_OFFSET_MASK))
		return false;

	struct vm_area_struct *vma = BPF_CORE_READ(fault, vma);

	return (u64)BPF_CORE_READ(vma, vm_mm) == mm && page >= BPF_CORE_READ(vma, vm_start) &&
	       page < BPF_CORE_READ(vma, vm_end);
}

static __always_inline struct vm_fault *find_fault(struct task_struct *task)
{
	u64 address = (u64)saved_regs(task, false);
	u64 mm = (u64)BPF_CORE_READ(task, mm);

	for (int word = 0; word < FAULT_SEARCH_WORDS; word++) {
		address -= sizeof(u64);
		if (is_vm_fault(address, mm))
			return (struct vm_fault *)address;
	}
	return NULL;
}

static __always_inline struct file *find_file(struct task_struct *task, u64 descriptor)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);

	if (descriptor >= BPF_CORE_READ(table, max_fds))
		return NULL;
	return READ_KERNEL(struct file *, BPF_CORE_READ(table, fd) + descriptor);
}

static __always_inline void describe_fault(struct record_file *record, struct vm_fault *fault,
					   bool has_file)
{
	struct vm_area_struct *vma = BPF_CORE_READ(fault, vma);

	record->page_entry =
		READ_KERNEL(u64, (void *)fault + bpf_core_field_offset(fault->orig_pte));
	record->start = BPF_CORE_READ(vma, vm_start);
	record->end = BPF_CORE_READ(vma, vm_end);
	record->use = has_file ? FILE_MAPPED : FILE_ANONYMOUS;
}

/* Records the file, if there is one, and returns further wait_flags. */
__noinline int explain_sleep(u64 task_address, u32 jvm_id, s32 syscall, u64 argument)
{
	struct task_struct *task = (void *)task_address;
	struct vm_fault *fault = syscall < 0 ? find_fault(task) : NULL;
	struct file *file = NULL;

	if (fault)
		file = BPF_CORE_READ(fault, vma, vm_file);
	else if (syscall >= 0)
		file = find_file(task, argument);

	struct record_file *record = NULL;

	if (fault || file)
		record = reserve(sizeof(*record), RECORD_FILE, jvm_id, tid_of(task, false),
				 bpf_ktime_get_ns());
	if (record) {
		record->use = FILE_DESCRIPTOR;
		if (fault)
			describe_fault(record, fault, file);

		struct inode *inode = BPF_CORE_READ(file, f_inode);

		record->inode = BPF_CORE_READ(inode, i_ino);
		record->mode = BPF_CORE_READ(inode, i_mode);
		record->file_system = BPF_CORE_READ(inode, i_sb, s_magic);
		bpf_probe_read_kernel_str(record->name, sizeof(record->name),
					  BPF_CORE_READ(file, f_path.dentry, d_name.name));
		submit(record);
	}
	return (TASK_BIT(task, in_iowait) ? WAIT_FOR_DISK : 0) |
	       (TASK_BIT(task, in_memstall) ? WAIT_MEMORY_STALL : 0) |
	       (BPF_CORE_READ(task, reclaim_state) ? WAIT_IN_RECLAIM : 0);
}

/* A global function takes numbers, and the verifier forgets the type of what a helper copies. */
static __always_inline u64 as_number(struct task_struct *task, bool typed)
{
	return typed ? READ_KERNEL(u64, &task) : (u64)task;
}

/* For what read_wait() has found. */
static __always_inline void complete_wait(struct wait *wait, struct jvm *jvm,
					  struct task_struct *task, bool typed)
{
	if (!wait->flags || is_futex_sleep(wait) || is_timer_sleep(wait) ||
	    (wait->flags & WAIT_HALTED))
		return;
	wait->flags |= explain_sleep(as_number(task, typed), jvm->config.id, wait->syscall,
				     wait->argument);
	/* A trap has no argument. Where it happened tells a probe from a fault. */
	if (wait->syscall < 0)
		wait->argument =
			READ_KERNEL(u64, &REGS_PC((struct pt_regs *)saved_regs(task, false)));
}

static __always_inline void read_whole_wait(struct wait *wait, struct jvm *jvm,
					    struct task_struct *task, bool typed)
{
	read_wait(wait, task, typed);
	complete_wait(wait, jvm, task, typed);
}
