/* Splits a critical path into work and delay, and says who holds most of each cause. */
#pragma once

#include "analysis/engine/critical_path.h"
#include "model/episode.h"

/* One verdict in the making, for those that add its details. */
struct inquiry {
	const struct evidence *evidence;
	const struct open_episode *episode;
	const struct critical_path *path;
	const struct episode *safepoint;
	struct arena *arena;
	struct verdict *verdict;
	/* The piece that stands for the culprit's time with that cause. */
	const struct piece *longest;
	/* What the details turned up, for the advice. */
	bool behind_own_threads, behind_nobody, is_pinned;
	int nice;
};

/* How much of a piece counts towards this verdict's cause, whichever thread it belongs to. */
int64_t inquiry_share(const struct inquiry *inquiry, const struct piece *piece);

/* Sets the safepoint's delay, work, `abnormal` and verdicts. */
void verdicts_find(struct episode *safepoint, struct arena *arena, const struct evidence *evidence,
		   const struct open_episode *episode, const struct critical_path *path);
