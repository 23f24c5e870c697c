/* Copying a stack is cheap and unwinding it is not, so only so many a second are taken. */
#pragma once

#include "capture/stalls/stalls.h"

#define OWN_COPY_BYTES 16384

struct stack_copy {
	int64_t at;
	struct jvm_snapshot snapshot;
	uint8_t bytes[];
};

/* Once a round. */
void stacks_add_credit(struct stalls *stalls, int64_t elapsed_ns);
/* A copy to be freed. NULL unless the thread stays off its CPU while it is read. */
struct stack_copy *stack_of_thread(struct stalls *stalls, const struct known_thread *thread);

/* A waiter's is kept, and a holder's emitted. */
void stacks_take_sample(struct stalls *stalls, const struct record_sample *record);
/* Keeps that of a thread that is in a wait, if it has none and there is credit. */
void stack_keep_waiters(struct stalls *stalls, struct known_thread *thread, int64_t begin);
/* Emits a holder's now, or has it sampled, if there is credit. */
void stack_show_holders(struct stalls *stalls, struct known_thread *thread, int64_t now);

/* The frames' names last until the next call. */
size_t stack_unwind(struct stalls *stalls, const struct stack_copy *copy,
		    struct frame frames[MAX_STALL_FRAMES]);
void stack_emit(struct stalls *stalls, uint32_t tid, int64_t at, const struct frame *frames,
		size_t depth, int64_t now);
