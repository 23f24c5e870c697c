/*
 * What decoding needs to know beyond the records: things in the JVM's memory and in /proc. It asks
 * through these, and does no I/O of its own. Any text lasts until the next call.
 */
#pragma once

#include <sys/types.h>

#include "bpf/shared/records.h"
#include "model/frame.h"

struct record_decoder;

struct lookups {
	/* NULL: not known. So for each one that gives a text. */
	const char *(*operation)(struct record_decoder *, struct operation operation);
	const char *(*lock)(struct record_decoder *, uint64_t futex);
	/* Whether a thread that trapped here is inside a probe. */
	bool (*is_breakpoint)(struct record_decoder *, uint64_t pc);
	size_t (*stack)(struct record_decoder *, const struct record_sample *sample,
			struct frame *frames, size_t capacity);

	/* A thread's JavaThread, or 0. */
	uint64_t (*java_thread)(struct record_decoder *, pid_t ns_tid, int64_t now);
	const char *(*java_name)(struct record_decoder *, uint64_t java_thread, const char *comm);
	const char *(*virtual_thread)(struct record_decoder *, uint64_t object);
	/* False if it is no thread of this JVM. */
	bool (*identity)(struct record_decoder *, pid_t tid, struct identity *who);
	bool (*is_alive)(struct record_decoder *, pid_t tid);

	/* The path of what is mapped there now, or open under that descriptor. */
	const char *(*path)(struct record_decoder *, const struct record_file *file,
			    int descriptor);
	bool (*is_own_log)(struct record_decoder *, const char *path);
	/* The name and PID of the process that has stopped this thread with ptrace. */
	const char *(*debugger)(struct record_decoder *, pid_t tid, pid_t *pid);
	const char *(*frozen_cgroup)(struct record_decoder *, pid_t tid);
};
