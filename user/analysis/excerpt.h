/*
 * The part of a trace that was asked for: from its start, for `span_ns`. Events from around it
 * still come, since its episodes need them. Instants are since the start.
 */
#pragma once

#include "model/episode.h"

struct excerpt {
	int64_t span_ns; /* 0: the whole trace, with what began before it */
};

static inline int64_t excerpt_clamp(struct excerpt excerpt, int64_t ns)
{
	return excerpt.span_ns ? MIN(MAX(ns, 0), excerpt.span_ns) : ns;
}

static inline bool excerpt_has(struct excerpt excerpt, int64_t ns)
{
	return excerpt_clamp(excerpt, ns) == ns;
}

/* For ordinary episodes that began between these two. */
static inline bool excerpt_may_have(struct excerpt excerpt, int64_t first_ns, int64_t last_ns)
{
	return !excerpt.span_ns || (first_ns < excerpt.span_ns && last_ns >= -ABNORMAL_TOTAL_NS);
}

static inline bool excerpt_reached_by(struct excerpt excerpt, const struct episode *episode)
{
	return !excerpt.span_ns || MAX(episode_length(episode), 0) >= -episode->begin_ns;
}

/* One that reaches into it counts whole. One that is open may yet do so. */
static inline bool excerpt_has_episode(struct excerpt excerpt, const struct episode *episode)
{
	if (!excerpt.span_ns)
		return true;
	if (!episode->has_begin && episode->jvm->from_log)
		return false;
	return episode->begin_ns < excerpt.span_ns &&
	       (episode_is_open(episode) || excerpt_reached_by(excerpt, episode));
}
