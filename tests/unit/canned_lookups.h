/* Answers for a decoder that has no JVM behind it. The fuzzer of records uses them too. */
#pragma once

#include "capture/decode/decoder.h"

#define CANNED_LOCK 0x1000
#define CANNED_JAVA_THREAD 0x2000
#define CANNED_BREAKPOINT 0x3000
#define CANNED_DEBUGGER 77
#define CANNED_LOG "/var/log/gc.log"

/* What any descriptor or mapping leads to. */
static const char *canned_path;

static const char *canned_operation(struct record_decoder *decoder UNUSED,
				    struct operation operation)
{
	return operation.form == OPERATION_CODE ? "ThreadDump" : "GetStackTrace";
}

static const char *canned_lock(struct record_decoder *decoder UNUSED, uint64_t futex)
{
	return futex == CANNED_LOCK ? "Threads_lock" : NULL;
}

static bool canned_is_breakpoint(struct record_decoder *decoder UNUSED, uint64_t pc)
{
	return pc == CANNED_BREAKPOINT;
}

/* Two native frames under a Java one, or as many of those as the sample's `pc` says. */
static size_t canned_stack(struct record_decoder *decoder UNUSED,
			   const struct record_sample *sample, struct frame *frames,
			   size_t capacity)
{
	static const struct frame stack[] = {{.name = "munmap", .kind = FRAME_NATIVE},
					     {.name = "Unsafe_FreeMemory", .kind = FRAME_NATIVE},
					     {.name = "Cache.evict", .kind = FRAME_INTERPRETED}};
	size_t depth = MIN(MIN(sample->pc, ARRAY_SIZE(stack)), capacity);

	memcpy(frames, stack, depth * sizeof(*frames));
	return depth;
}

static const char *canned_virtual_thread(struct record_decoder *decoder UNUSED,
					 uint64_t object UNUSED)
{
	return "order";
}

static uint64_t canned_java_thread(struct record_decoder *decoder UNUSED, pid_t ns_tid UNUSED,
				   int64_t now UNUSED)
{
	return CANNED_JAVA_THREAD;
}

static const char *canned_java_name(struct record_decoder *decoder UNUSED, uint64_t java_thread,
				    const char *comm UNUSED)
{
	return java_thread == CANNED_JAVA_THREAD ? "http-nio-8080-exec-17" : NULL;
}

/* The threads with odd TIDs have exited. */
static bool canned_is_alive(struct record_decoder *decoder UNUSED, pid_t tid)
{
	return tid % 2 == 0;
}

static bool canned_identity(struct record_decoder *decoder, pid_t tid, struct identity *who)
{
	*who = (struct identity){.ns_tid = tid, .comm = "waker"};
	return canned_is_alive(decoder, tid);
}

static const char *canned_file(struct record_decoder *decoder UNUSED,
			       const struct record_file *file UNUSED, int descriptor UNUSED)
{
	return canned_path;
}

static bool canned_is_own_log(struct record_decoder *decoder UNUSED, const char *path)
{
	return !strcmp(path, CANNED_LOG);
}

static const char *canned_debugger(struct record_decoder *decoder UNUSED, pid_t tid UNUSED,
				   pid_t *pid)
{
	*pid = CANNED_DEBUGGER;
	return "gdb";
}

static const char *canned_frozen_cgroup(struct record_decoder *decoder UNUSED, pid_t tid UNUSED)
{
	return "/pod";
}

static const struct lookups canned_lookups = {
	.operation = canned_operation,
	.lock = canned_lock,
	.is_breakpoint = canned_is_breakpoint,
	.stack = canned_stack,
	.java_thread = canned_java_thread,
	.java_name = canned_java_name,
	.virtual_thread = canned_virtual_thread,
	.identity = canned_identity,
	.is_alive = canned_is_alive,
	.path = canned_file,
	.is_own_log = canned_is_own_log,
	.debugger = canned_debugger,
	.frozen_cgroup = canned_frozen_cgroup,
};
