/* What to trace, and how. */
#pragma once

#include <sys/types.h>

#include "jvm/process/scope.h"
#include "model/event.h"

struct jvm;
struct log_follower;

/* A traced JVM's own log, which is another source: whoever runs the capture wires it in. */
struct log_source {
	/* With no `path`, NULL means that it has none. With one, NULL is a reported error. */
	struct log_follower *(*follow)(struct jvm *jvm, const char *path, uint32_t jvm_id);
	/* Emits what is new. True: it wants the next call within a few milliseconds. */
	bool (*poll)(struct log_follower *follower, struct event_sink *out);
	void (*finish)(struct log_follower *follower, struct event_sink *out);
	void (*close)(struct log_follower *follower);
	/* Whether the JVM writes one of its own logs to this file. */
	bool (*owns)(struct jvm *jvm, const char *path);
};

/* Exactly one of `pids`, `all` and `program`. */
struct capture_plan {
	const pid_t *pids;
	size_t pid_count;
	bool all;
	struct scope scope; /* narrows `all` */
	char **program;
	bool program_ignores_interrupts; /* as whystw was told to, before it caught them */

	int64_t duration_ns; /* 0: no limit */
	const char *log;
	const struct log_source *logs;
	size_t buffer_bytes;
	int64_t stall_threshold_ns; /* 0: stalls are not traced */
	bool sample_tiers;
	bool reports_health; /* so with `all` it goes on even where no probe will go in */
};
