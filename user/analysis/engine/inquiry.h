/* The verdicts of one episode in the making, and what each piece of its path counts for. */
#pragma once

#include "analysis/engine/critical_path.h"

struct inquiry {
	const struct evidence *evidence;
	const struct open_episode *episode;
	const struct critical_path *path;
	struct episode *result;
	struct arena *arena;
	int32_t cpus; /* of the host; 0: not known */

	struct verdict *verdict;     /* the one at hand */
	const struct piece *longest; /* stands for its thread's time with that cause */
};

/* Time on a CPU inside the operation. All else is delay. */
static inline bool piece_is_work(const struct piece *piece)
{
	return piece->cause == CAUSE_RUNNING &&
	       (piece->phase == PHASE_CLEANUP || piece->phase == PHASE_AT);
}

/* How much of a piece is work or delay. Leaving is neither once every thread runs again. */
static inline int64_t counted_ns(const struct critical_path *path, const struct piece *piece)
{
	if (piece->unobserved || piece->phase == PHASE_RESUME)
		return 0;
	if (piece->phase == PHASE_LEAVE)
		return overlap(piece->begin, piece->end, piece->begin, path->all_resumed);
	return piece_ns(piece);
}

/* How much of it counts towards the verdict at hand, whichever thread it belongs to. */
static inline int64_t inquiry_share(const struct inquiry *inquiry, const struct piece *piece)
{
	const struct verdict *verdict = inquiry->verdict;

	if (piece->cause != verdict->step.cause || piece_is_work(piece) != verdict->work)
		return 0;
	return counted_ns(inquiry->path, piece);
}

/* The same, but 0 for a thread other than the verdict's. */
static inline int64_t culprits_share(const struct inquiry *inquiry, const struct piece *piece)
{
	return piece->tid == inquiry->verdict->step.tid ? inquiry_share(inquiry, piece) : 0;
}

/* Why the thread slept during a piece; SLEEP_NONE if it did not. */
static inline struct sleep_reason piece_sleep(const struct piece *piece)
{
	if (piece->span && piece->span->state == SPAN_ASLEEP)
		return piece->span->sleep.reason;
	return (struct sleep_reason){.kind = SLEEP_NONE};
}

/* The file, lock, cgroup or process behind it, or NULL. */
static inline const char *piece_subject(const struct piece *piece)
{
	if (piece->throttle)
		return piece->throttle->path;
	return piece->reclaim ? piece->reclaim->cgroup : piece_sleep(piece).subject;
}
