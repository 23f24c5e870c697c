/* A safepoint or a handshake as the probes saw it, before it is explained. Times are on the trace
 * clock. */
#pragma once

#include "analysis/engine/blame.h"

/* A thread that was waited for, or that stopped. Each instant is 0 where it did not happen. */
struct party {
	int32_t tid;
	bool awaited;
	int64_t blocked;      /* it reached `block`, or polled for the handshake */
	int64_t last_awaited; /* the last check that found it still awaited */
	int64_t noticed;      /* the first that did not */
	/* critical_path() works these out. ONGOING: not yet. */
	int64_t arrived, resumed;
};

struct open_episode {
	bool handshake;
	bool before_trace; /* it was open already */
	bool has_gap;	   /* events were lost */
	bool ended;
	uint64_t serial;
	int32_t tid; /* who runs it */
	int32_t requester;
	char *operation;

	/* 0 where not known. */
	int64_t requested, probed, armed, released;
	struct event_end stamps;
	bool backed_off;       /* it has looked at every thread once */
	bool left_cpu_unarmed; /* before that */
	bool reported_open;

	VEC(struct party) parties;
	struct table party_index; /* TID to position plus one, once there are many */
};

struct party *episode_party(struct open_episode *episode, int32_t tid);
/* Takes EVENT_CHECK. */
void episode_checked(struct open_episode *episode, int64_t time, const struct event_check *check);
void episode_blocked(struct open_episode *episode, int64_t time, const struct event_block *block);
/* The thread that runs it has got this far by now. */
void episode_reached(struct open_episode *episode, int64_t time, enum stage stage, bool leaves_cpu);
void episode_name(struct open_episode *episode, const char *operation);
void episode_free(struct open_episode *episode);

static inline int64_t episode_begin(const struct open_episode *episode)
{
	return episode->stamps.begin_ns ? episode->stamps.begin_ns : episode->probed;
}
