/* The JVMs under trace, and how they come to be: by PID, by discovery, or by launch. */
#pragma once

#include "capture/candidates.h"
#include "capture/launch.h"
#include "capture/target.h"
#include "capture/untraced.h"

/* One whose entry in the programs' map is still to be removed. */
struct departed {
	uint32_t key, index;
	int64_t since;
};

struct roster {
	struct programs *programs;
	struct event_sink *out;
	const struct capture_plan *plan;
	const struct launch *launch; /* if set, only what it started is considered */
	struct obstacle obstacle;    /* if set, no JVM is even tried */
	int poller; /* an epoll descriptor that gets each target's pidfd, with its id */

	struct table targets; /* by id */
	struct target *by_index[MAX_JVMS];
	uint32_t last_id;
	bool index_is_taken[MAX_JVMS]; /* by one of those, or by a departed one */
	struct candidates candidates;
	VEC(struct departed) departed;
	struct untraced untraced;
	struct capture_plan plan_without_log;
};

void roster_init(struct roster *roster, struct programs *programs, const struct capture_plan *plan,
		 struct event_sink *out);
/* Opens a JVM that the user named. Reports any reason why it cannot be traced. */
int roster_open(pid_t pid, struct jvm **jvm);
/* Takes over such a jvm. */
int roster_add(struct roster *roster, struct jvm *jvm);
/* For a launched process that is held with its VM not yet up. */
void roster_add_launched(struct roster *roster, pid_t pid);

void roster_discover(struct roster *roster, int64_t now);
void roster_consider(struct roster *roster, pid_t pid, int64_t now);
void roster_try_candidates(struct roster *roster, int64_t now);

/* For one whose probes turn out not to fire. */
void roster_give_up(struct roster *roster, struct target *target, const char *why);
/* Emits its last events. One that has exited is freed, and the rest by roster_free(). */
void roster_retire(struct roster *roster, struct target *target, int64_t now, bool exited);
void roster_forget_departed(struct roster *roster, int64_t now);
void roster_free(struct roster *roster);
