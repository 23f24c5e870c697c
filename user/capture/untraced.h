/* The JVMs that were selected but cannot be traced. Each is reported once, and again as it goes. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"
#include "model/event.h"

struct untraced_jvm {
	uint32_t id;
	pid_t pid;
	bool lacks_room; /* so another JVM's exit may help */
};

struct untraced {
	struct event_sink *out;
	VEC(struct untraced_jvm) jvms;
	int64_t checked_ns;
};

/* `info` has its id, and what else is known of it. */
void untraced_add(struct untraced *untraced, struct jvm_info info, struct obstacle obstacle,
		  bool lacks_room);
/* It is traced after all. Harmless for any other. */
void untraced_remove(struct untraced *untraced, pid_t pid);
void untraced_forget_exited(struct untraced *untraced, int64_t now);
