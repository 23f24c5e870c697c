/*
 * An episode as the probes saw it, before it is explained. Times are on the trace clock.
 *
 * Its runner goes through the stages arming, armed, synchronized and released. No probe marks
 * them: each of the runner's scheduler events says how far it had got by then.
 */
#pragma once

#include "analysis/engine/blame.h"
#include "model/episode.h"

/* A thread that was waited for, or that stopped. Each instant is 0 where it did not happen. */
struct party {
	int32_t tid;
	bool awaited;
	int64_t blocked;      /* it reached `block`, or polled and found a handshake */
	int64_t last_awaited; /* the last check that found it still awaited */
	int64_t noticed;      /* the first that did not */
	/* The critical path works these out. ONGOING: not yet. */
	int64_t arrived, resumed;
};

struct open_episode {
	enum episode_kind kind;
	uint64_t id;
	int32_t tid;	   /* its runner */
	bool before_trace; /* it was open already */
	bool has_gap;	   /* events were lost */
	bool ended, reported_open;
	char *operation;

	/* 0 where not known. */
	int64_t requested, probed, armed, synced, released;
	int64_t all_resumed; /* only where that was before its end */
	int64_t first_check; /* if that came as the runner first backed off */
	struct event_end stamps;
	bool backed_off;       /* the runner has looked at every thread once */
	bool left_cpu_unarmed; /* before that */
	int64_t paused_ns;     /* how much of it lay in pauses, which count for themselves */

	struct requester requester;
	const struct collection *gc;
	struct arena arena; /* for those two */

	VEC(struct party) parties;
	struct table party_index; /* TID to position plus one, once there are many */
};

typedef VEC(struct open_episode *) open_episode_list;

struct open_episode *episode_open(int64_t time, const struct event_begin *begin);
/* NULL if the thread is none. */
struct party *episode_find_party(const struct open_episode *episode, int32_t tid);
/* Makes it one. */
struct party *episode_party(struct open_episode *episode, int32_t tid);
void episode_checked(struct open_episode *episode, int64_t time, const struct event_check *check);
void episode_blocked(struct open_episode *episode, int64_t time, const struct event_block *block);
/* Its runner has got this far by now. */
void episode_reached(struct open_episode *episode, int64_t time, enum stage stage, bool leaves_cpu);
void episode_stamped(struct open_episode *episode, const struct event_end *stamps);
void episode_collected(struct open_episode *episode, const struct collection *gc);
void episode_requested(struct open_episode *episode, const struct event_requested *request);
void episode_free(struct open_episode *episode);

static inline int64_t episode_begin(const struct open_episode *episode)
{
	return episode->stamps.begin_ns ? episode->stamps.begin_ns : episode->probed;
}

/* When its runner began to let the threads go; 0: not known. */
static inline int64_t episode_release(const struct open_episode *episode)
{
	return episode->stamps.leave_ns ? episode->stamps.leave_ns : episode->released;
}
