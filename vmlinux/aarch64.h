/* A task's saved user registers on AArch64. The kernel's pt_regs goes on beyond these. */
#pragma once

struct user_pt_regs {
	u64 regs[31], sp, pc, pstate;
};

struct pt_regs {
	struct user_pt_regs user_regs;
	u64 orig_x0;
	s32 syscallno;
};

/* Within pt_regs: the system call in progress, or -1, and its first argument. */
struct saved_syscall {
	u64 argument;
	s32 number;
};

#define SAVED_SYSCALL_OFFSET __builtin_offsetof(struct pt_regs, orig_x0)

#define REGS_PC(saved) ((saved)->user_regs.pc)
#define REGS_SP(saved) ((saved)->user_regs.sp)
#define REGS_FP(saved) ((saved)->user_regs.regs[29])
#define REGS_LR(saved) ((saved)->user_regs.regs[30])
#define REGS_BCP(saved) ((saved)->user_regs.regs[22])

#define SYSCALL_FUTEX 98
#define SYSCALL_NANOSLEEP 101
#define SYSCALL_CLOCK_NANOSLEEP 115
#define SYSCALL_SCHED_YIELD 124
#define SYSCALL_BPF 280
