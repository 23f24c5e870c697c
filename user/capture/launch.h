/*
 * Runs the program of `whystw -- ...`, and holds each JVM that it starts until the probes are in.
 *
 * Only ptrace can stop a wrapper script's descendants at the right moment without a signal. A
 * process is let go as soon as it has libjvm.so mapped, before its VM exists, and all are if the
 * tracer dies.
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/util.h"

struct launch {
	pid_t child;
	int exec_result; /* a pipe that gets an errno if the program cannot be run */
	bool exited, has_descendants;
	int status; /* as a shell reports it */
	const char *name;
	struct rlimit locked_memory; /* as it was before libbpf raised it */
	/* Called while the process is held. */
	void (*found_jvm)(struct launch *launch, pid_t pid);
};

int launch_start(struct launch *launch, char **program);
/* Lets held processes go on. Call it on SIGCHLD. */
void launch_service(struct launch *launch);
/* After it has exited: a negative errno, reported, if it never ran. */
int launch_check(struct launch *launch);
