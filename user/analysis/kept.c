#include "analysis/kept.h"

#include <stdlib.h>

struct kept {
	struct episode episode;
	struct arena arena;
	int64_t rank_ns;
};

NOINLINE const struct episode *kept_new(const struct episode *episode, int64_t rank_ns)
{
	struct kept *kept = xcalloc(1, sizeof(*kept));
	struct episode shallow = *episode;

	if (!episode_is_open(episode))
		shallow.timeline = NULL;
	kept->episode = *episode_copy(&kept->arena, &shallow);
	kept->rank_ns = rank_ns;
	return &kept->episode;
}

int64_t kept_rank(const struct episode *kept)
{
	return container_of(kept, struct kept, episode)->rank_ns;
}

NOINLINE void kept_free(const struct episode *kept)
{
	if (!kept)
		return;
	arena_free(&container_of(kept, struct kept, episode)->arena);
	free(container_of(kept, struct kept, episode));
}
