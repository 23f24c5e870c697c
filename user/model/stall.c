#include "model/stall.h"

#include <fnmatch.h>

const struct holdup_kind_info holdup_kinds[STALL_KIND_COUNT] = {
	[STALL_HOST] = {"host", PROBLEM_UNEXPLAINED},
	[STALL_ALLOCATION] = {"allocation", PROBLEM_ALLOCATION_RATE},
	[STALL_JNI_CRITICAL] = {"jni-critical", PROBLEM_JNI_CRITICAL},
	[STALL_MONITOR] = {"monitor", PROBLEM_CONTENTION},
	[STALL_LOCK] = {"lock", PROBLEM_CONTENTION},
	[STALL_CLASS_INIT] = {"class-init", PROBLEM_CONTENTION},
	[STALL_PINNED] = {"pinned", PROBLEM_PINNED},
};

const char *const heap_wait_names[HEAP_WAIT_COUNT] = {
	[HEAP_WAIT_ALLOCATION] = "allocation stall",
	[HEAP_WAIT_RELOCATION] = "relocation stall",
	[HEAP_WAIT_PACING] = "pacing",
	[HEAP_WAIT_FAILURE] = "allocation failure",
	[HEAP_WAIT_COLLECTION] = "requested collection",
};

struct holdup *holdup_copy(struct arena *arena, const struct holdup *holdup)
{
	struct holdup *copy = arena_copy(arena, holdup, 1, sizeof(*holdup));
	struct victim *victims =
		arena_copy(arena, holdup->victims, holdup->victim_count, sizeof(*victims));
	struct holder *holders =
		arena_copy(arena, holdup->holders, holdup->holder_count, sizeof(*holders));

	for (size_t i = 0; i < holdup->victim_count; i++) {
		victims[i].name = arena_strdup(arena, victims[i].name);
		victims[i].virtual_thread = arena_strdup(arena, victims[i].virtual_thread);
		victims[i].method = arena_strdup(arena, victims[i].method);
		victims[i].stack = frames_copy(arena, victims[i].stack, victims[i].depth);
	}
	for (size_t i = 0; i < holdup->holder_count; i++) {
		holders[i].name = arena_strdup(arena, holders[i].name);
		holders[i].virtual_thread = arena_strdup(arena, holders[i].virtual_thread);
		holders[i].subject = arena_strdup(arena, holders[i].subject);
		holders[i].method = arena_strdup(arena, holders[i].method);
	}
	copy->subject = arena_strdup(arena, holdup->subject);
	copy->victims = victims;
	copy->holders = holders;
	copy->waits = NULL;
	copy->wait_count = 0;
	return copy;
}

static bool is_jdks(const struct frame *frame)
{
	return starts_with(frame->name, "java.") || starts_with(frame->name, "jdk.") ||
	       starts_with(frame->name, "sun.");
}

const struct frame *stack_caller(const struct frame *frames, size_t depth)
{
	const struct frame *innermost = NULL;

	for (const struct frame *frame = frames; depth--; frame++) {
		if (!frame_is_java(frame))
			continue;
		if (!is_jdks(frame))
			return frame;
		innermost = innermost ?: frame;
	}
	return innermost;
}

bool stack_waits_for_work(const struct frame *frames, size_t depth)
{
	static const char *const patterns[] = {
		"java.util.concurrent.*Queue.take",
		"java.util.concurrent.*Queue.poll",
		"java.util.concurrent.*Deque.take*",
		"java.util.concurrent.*Deque.poll*",
		"java.lang.ref.*ReferenceQueue.remove*",
		"*Socket*.accept",
		"*Socket*.implAccept",
		"sun.nio.ch.*Selector*.*[sS]elect",
	};

	for (const struct frame *frame = frames; depth--; frame++) {
		if (!frame_is_java(frame))
			continue;
		/* Whatever has called the application is not what it is doing. */
		if (!is_jdks(frame))
			return false;
		for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
			if (!fnmatch(patterns[i], frame->name, 0))
				return true;
	}
	return false;
}
