#include "capture/decode/open_episodes.h"

struct underway *open_episodes_find(const struct open_episodes *open, uint8_t kind, uint64_t id)
{
	vec_each(episode, &open->all)
		if (episode->kind == kind && episode->id == id)
			return episode;
	return NULL;
}

void open_episodes_remove(struct open_episodes *open, struct underway *episode)
{
	vec_free(&episode->awaited);
	vec_free(&episode->changes);
	*episode = open->all.items[--open->all.count];
}

void open_episodes_close(struct open_episodes *open, uint8_t kind, uint64_t id)
{
	vec_each(episode, &open->all)
		if (episode->kind == kind && (episode->id == id || kinds[kind].stops_the_world))
			return open_episodes_remove(open, episode);
}

struct underway *open_episodes_add(struct open_episodes *open, uint8_t kind, uint64_t id,
				   int32_t runner, int64_t begun)
{
	open_episodes_close(open, kind, id);
	*vec_push(&open->all) = (struct underway){.kind = kind,
						  .id = id,
						  .runner = runner,
						  .begun = begun,
						  .next_report = begun + FIRST_REPORT_NS};
	return vec_last(&open->all);
}

/* The JVM itself shows whether its world is still stopped. Nothing shows that of the others. */
void open_episodes_doubt(struct open_episodes *open)
{
	for (size_t i = open->all.count; i-- > 0;) {
		struct underway *episode = &open->all.items[i];

		episode->may_have_ended = true;
		episode->changes.count = 0;
		if (!kinds[episode->kind].stops_the_world)
			open_episodes_remove(open, episode);
	}
}

void open_episodes_free(struct open_episodes *open)
{
	while (open->all.count)
		open_episodes_remove(open, vec_last(&open->all));
	vec_free(&open->all);
}

static void apply_change(struct underway *episode, int32_t change)
{
	vec_each(tid, &episode->awaited) {
		if (*tid == change)
			return;
		if (-*tid == change) {
			*tid = episode->awaited.items[--episode->awaited.count];
			return;
		}
	}
	if (change > 0)
		*vec_push(&episode->awaited) = change;
}

void underway_apply_changes(struct underway *episode)
{
	vec_each(change, &episode->changes)
		apply_change(episode, *change);
	episode->changes.count = 0;
}
