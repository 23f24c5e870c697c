/* Follows a lock's holders, and theirs, to the threads that were the cause of the wait. */
#pragma once

#include "analysis/kinds/stalls/holds.h"

#define LONGEST_CHAIN 16

struct link {
	const struct hold *hold;
	uint64_t lock;
	enum holdup_kind kind;
};

/* All of one thread's time with one cause at the end of a chain. */
struct share {
	int32_t tid;
	enum cause cause;
	int64_t ns;
	/* Its longest stretch, and the holders that led to that: the last is the thread itself. */
	int64_t begin, end;
	struct link chain[LONGEST_CHAIN];
	size_t chain_length;
	bool is_cycle;
	size_t cycle_from;
};

struct blame {
	VEC(struct share) shares; /* the largest first */
	int64_t ns;		  /* all of the time, pauses apart */
	int64_t known_ns;	  /* of that, in the shares or in the next two */
	int64_t idle_ns;	  /* the holder waited for work */
	int64_t behind_own_ns;	  /* it was queued behind its JVM; in the shares too */
	int64_t cause_ns[CAUSE_COUNT];
};

enum cause cause_of_holders_sleep(const struct sleep_reason *sleep);
struct blame blame_group(const struct stall_watch *watch, const struct group *group);
/* Where the thread of a share was during it, or NULL. */
const struct sighting *share_sighting(const struct stall_watch *watch, const struct group *group,
				      const struct share *share);

static inline const struct link *last_link(const struct share *share)
{
	return &share->chain[share->chain_length - 1];
}
