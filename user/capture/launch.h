/*
 * Runs the program of `whystw -- ...`. Nothing that it starts ever waits for whystw, which may be
 * stopped, or stuck writing to a pipe. So two small processes stand in between:
 *
 *   whystw -+- keeper --- program --- its children
 *           +- usher
 *
 * The keeper reaps the program and adopts its orphans, so "started by the program" is "descends
 * from the keeper". The usher (usher.h) gives the probes a head start on a Java launcher.
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/util.h"

struct launch {
	/* As they were before whystw raised its own. */
	struct rlimit locked_memory, open_files;
	bool ignores_interrupts;

	const char *name;
	pid_t keeper, child, usher;
	int news; /* readable when launch_read_news() has some */
	bool exited, has_descendants;
	int64_t exited_ns;
	int status;	/* as a shell reports it */
	int exec_error; /* why it never ran */
};

/* Call it before any limit is raised. */
void launch_init(struct launch *launch);
/* Returns whether the child is a Java launcher that is held, or a negative errno, reported. */
int launch_start(struct launch *launch, char **program);
/* Call it soon after every start. */
void launch_release(struct launch *launch);
void launch_read_news(struct launch *launch);
/* Whether the program started this process, however indirectly, or is it. */
bool launch_includes(const struct launch *launch, pid_t pid);
/* Whether it has exited, and left nothing behind that is about to start a JVM. */
bool launch_is_over(const struct launch *launch, bool has_started_jvms);
/* After it has exited: a negative errno, reported, if it never ran. */
int launch_check(const struct launch *launch);
