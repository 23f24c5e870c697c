/* The processes that may yet be traced, and when to try each. It does no I/O itself. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

/* A process that is no JVM is given this long to become one. */
#define STARTUP_NS (10 * NS_PER_S)

enum trial {
	TRIAL_SETTLED, /* it is traced, refused or gone */
	TRIAL_NO_JVM_YET,
	TRIAL_STARTING,
	TRIAL_FAILED_FOR_NOW,
};

struct candidate {
	pid_t pid;
	int64_t since;
	int64_t due, pause_ns; /* once it is put off */
};

/* Zero-initialise one, and set the calls. They must not add to it. */
struct candidates {
	enum trial (*attempt)(struct candidates *candidates, pid_t pid);
	/* Once, for a JVM that is still starting after STARTUP_NS. */
	void (*is_late)(struct candidates *candidates, pid_t pid);
	/* The first are tried at every round. The others are JVMs, so they are never given up. */
	VEC(struct candidate) fresh, put_off;
};

void candidates_add(struct candidates *candidates, pid_t pid, int64_t now);
/* Tries those that are due. */
void candidates_try(struct candidates *candidates, int64_t now);
void candidates_free(struct candidates *candidates);
