/* A JVM of the test's own that runs tests/workloads/KnownStacks.java. Needs no root. */
#pragma once

#include <stdio.h>

#include "jvm/jvm.h"

#define KNOWN_STACKS "tests/workloads/KnownStacks.java"

struct real_jvm {
	pid_t pid;
	FILE *commands, *replies;
	struct jvm *jvm;
};

/* NULL ends them. */
extern const char *const real_jdks[];

/* The folder of one of the JDKs that scripts/setup fetches. Valid until the next call. */
const char *real_jvm_home(const char *jdk);
/* `launcher` and `options` are shell words; the launcher must exec java. Does not open it. */
struct real_jvm real_jvm_spawn(const char *launcher, const char *options);
/* Returns once it is up, with `jvm` open. */
struct real_jvm real_jvm_start(const char *jdk, const char *options);
/* The same for another of the workloads that answers each line with "ok". */
struct real_jvm real_jvm_run(const char *program, const char *jdk, const char *options);
void real_jvm_tell(struct real_jvm *real, const char *command);
void real_jvm_stop(struct real_jvm *real);

/* Fails the test if there is no Java thread of that name. */
struct jvm_thread real_jvm_thread(struct real_jvm *real, const char *name);
/* Stops the thread with ptrace for a moment. The stack is valid until the next call. */
struct jvm_snapshot real_jvm_snapshot(struct real_jvm *real, struct jvm_thread thread);
