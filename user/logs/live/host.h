/* What following a log needs to know of its running JVM. Whoever traces that JVM fills it in. */
#pragma once

#include <sys/types.h>

#include "model/jvm_info.h"

/* Only ever handed back. */
struct jvm;

struct log_host {
	struct jvm_info *(*describe)(struct jvm *jvm);
	const char *const *(*options)(struct jvm *jvm);
	/* A thread whose /proc folder has the JVM's descriptors. */
	pid_t (*living_thread)(const struct jvm *jvm);
	/* Then a log that is not there may be yet to come. */
	bool (*is_starting)(struct jvm *jvm);
	/* Each opens only a regular file, or returns a negative errno. */
	int (*open_as_jvm)(struct jvm *jvm, const char *path);
	int (*open_as_tracer)(const char *path);
	int64_t (*now_ns)(void); /* on the trace clock */
};
