/* A task's saved user registers on x86-64. The layout is part of the ptrace interface. */
#pragma once

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, cs, flags, sp, ss;
};

/* Within pt_regs: the system call in progress, or -1, and its first argument. */
struct saved_syscall {
	u64 argument;
	s32 number;
};

#define SAVED_SYSCALL_OFFSET __builtin_offsetof(struct pt_regs, di)

#define REGS_PC(regs) ((regs)->ip)
#define REGS_SP(regs) ((regs)->sp)
#define REGS_FP(regs) ((regs)->bp)
#define REGS_LR(regs) 0
#define REGS_BCP(regs) ((regs)->r13)

#define SYSCALL_SCHED_YIELD 24
#define SYSCALL_NANOSLEEP 35
#define SYSCALL_FUTEX 202
#define SYSCALL_CLOCK_NANOSLEEP 230
#define SYSCALL_BPF 321
