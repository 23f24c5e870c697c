/* What a stall has that other episodes do not. docs/stalls.md explains each kind. */
#pragma once

#include "model/frame.h"
#include "model/problem.h"

#define DEFAULT_STALL_THRESHOLD_NS (10 * NS_PER_MS)
#define MAX_VICTIMS 64

/* Recordings hold the values of these two enums: append only. */
enum holdup_kind {
	STALL_HOST,
	STALL_ALLOCATION,
	STALL_JNI_CRITICAL,
	STALL_MONITOR,
	STALL_LOCK,
	STALL_CLASS_INIT,
	STALL_PINNED,
	STALL_KIND_COUNT
};

/* What a thread in an `allocation` stall waits for. */
enum heap_wait {
	HEAP_WAIT_NONE,
	HEAP_WAIT_ALLOCATION,
	HEAP_WAIT_RELOCATION,
	HEAP_WAIT_PACING,
	HEAP_WAIT_FAILURE,
	HEAP_WAIT_COLLECTION, /* one that stops the world, or Heap_lock around it */
	HEAP_WAIT_COUNT
};

struct holdup_kind_info {
	const char *name;	   /* as in the JSON */
	enum problem_kind problem; /* of time that the host did not take */
};

extern const struct holdup_kind_info holdup_kinds[STALL_KIND_COUNT];
/* Each is the subject of such a stall. */
extern const char *const heap_wait_names[HEAP_WAIT_COUNT];

/* A thread that lost time. Where it waited several times, the stack is of the longest. */
struct victim {
	int32_t tid;
	const char *name, *virtual_thread;
	int64_t begin_ns, ns;
	const char *method;
	const struct frame *stack;
	size_t depth;
};

/* A thread that holds what the one before it waits for. */
struct holder {
	int32_t tid;
	const char *name, *virtual_thread;
	enum holdup_kind kind; /* of what it holds */
	const char *subject;
	const char *method; /* that it is in */
};

/* Who waited for what, and who held that. */
struct holdup {
	enum holdup_kind kind;
	uint64_t key; /* the same in each report of one stall; it may be 0 */
	enum heap_wait heap_wait;
	const char *subject;
	bool is_whole_process; /* stopped or frozen */
	/* Then the last of `holders` waits for what the one at `deadlock_from` holds. */
	bool is_deadlock;
	size_t deadlock_from;
	const struct victim *victims; /* the worst first */
	size_t victim_count;
	int64_t thread_count, thread_ns; /* of all, listed or not */
	const struct holder *holders;	 /* the last is the one that the verdict is about */
	size_t holder_count;
	/* Each single wait, without its stack. A copy has none. */
	const struct victim *waits;
	size_t wait_count;
};

struct holdup *holdup_copy(struct arena *arena, const struct holdup *holdup);
/* The innermost method that is not the JDK's own means of waiting, or NULL. */
const struct frame *stack_caller(const struct frame *frames, size_t depth);
/* Whether it is in accept, select or a queue's take, or on its way into one of them. */
bool stack_waits_for_work(const struct frame *frames, size_t depth);
