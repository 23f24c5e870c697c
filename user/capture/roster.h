/* The JVMs under trace, and how they come to be: by PID, by discovery, or by launch. */
#pragma once

#include "capture/target.h"

/* A process that may be about to become a JVM. */
struct candidate {
	pid_t pid;
	int64_t since;
};

/* One whose entry in the programs' map is still to be removed. */
struct departed {
	uint32_t key, index;
	int64_t since;
};

struct roster {
	struct programs *programs;
	struct event_sink *out;
	const struct capture_plan *plan;
	int poller; /* an epoll descriptor that gets each target's pidfd, with its id */

	struct table targets; /* by id */
	struct target *by_index[MAX_JVMS];
	uint32_t last_id;
	bool index_is_taken[MAX_JVMS]; /* by one of those, or by a departed one */
	VEC(struct candidate) candidates;
	VEC(struct departed) departed;
};

/* Opens a JVM that the user named. Reports any reason why it cannot be traced. */
int roster_open(pid_t pid, struct jvm **jvm);
/* Takes over the jvm. */
int roster_add(struct roster *roster, pid_t pid, struct jvm *jvm, bool launched);
/* For a launched process that is held with its VM not yet up. */
int roster_add_launched(struct roster *roster, pid_t pid);

void roster_discover(struct roster *roster, int64_t now);
void roster_consider(struct roster *roster, pid_t pid, int64_t now);
void roster_try_candidates(struct roster *roster, int64_t now);

/* Emits its last events. One that has exited is freed, and the rest by roster_free(). */
void roster_retire(struct roster *roster, struct target *target, int64_t now, bool exited);
void roster_forget_departed(struct roster *roster, int64_t now);
void roster_free(struct roster *roster);
