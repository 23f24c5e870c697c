#include "flight/tally.h"

#include "analysis/figures.h"

#define SINGLES_PER_SECOND 10
#define BUCKET_BITS 3

struct tally_group {
	struct figures figures;
	int64_t times[TIME_COUNT];
};

void tally_flush(struct tally *tally, int64_t now_ns)
{
	if (!tally->count)
		return;

	struct figures *groups = arena_alloc(&tally->arena, tally->groups.count * sizeof(*groups));

	for (size_t i = 0; i < tally->groups.count; i++) {
		groups[i] = tally->groups.items[i]->figures;
		figures_set_times(&groups[i], tally->groups.items[i]->times, &tally->arena);
	}
	tally->out->event(tally->out, &(struct event){EVENT_FIGURES, tally->jvm, now_ns,
						      .figures = {tally->first_ns, tally->last_ns,
								  groups, tally->groups.count}});
	tally->count = 0;
	tally->groups.count = 0;
	table_free(&tally->by_key, NULL);
	arena_reset(&tally->arena);
}

void tally_tick(struct tally *tally, int64_t now_ns)
{
	if (now_ns - tally->second_ns < NS_PER_S)
		return;
	tally_flush(tally, now_ns);
	tally->second_ns = now_ns;
	tally->passed_over = 0;
}

/* Its highest bits, and how many follow them. */
static uint64_t bucket_of(int64_t ns)
{
	unsigned shift = 63 - __builtin_clzll((uint64_t)ns | 1 << BUCKET_BITS) - BUCKET_BITS;

	return (uint64_t)(ns >> shift) << 8 | shift;
}

/* A time that only some of a group had would be spread over all of it. */
static uint64_t known_times(const int64_t times[TIME_COUNT])
{
	uint64_t known = 0;

	for (int i = 0; i < TIME_OF_FIRST_CAUSE; i++)
		known |= (uint64_t)(times[i] >= 0) << i;
	return known;
}

static uint64_t key_of(const struct episode *episode, const int64_t times[TIME_COUNT])
{
	const struct frame *caller = requester_caller(&episode->requester);
	uint64_t key = (uint64_t)episode->requester.tid << 36 | known_times(times) << 20 |
		       bucket_of(episode->total_ns) << 4 | episode->kind;

	key = table_key(episode->requester.process, table_key(episode->operation, key));
	return table_key(caller ? caller->name : NULL, key);
}

static struct tally_group *add_group(struct tally *tally, const struct episode *episode)
{
	struct arena *arena = &tally->arena;
	struct tally_group *group = arena_alloc(arena, sizeof(*group));
	struct figures *figures = &group->figures;
	const struct frame *caller = requester_caller(&episode->requester);

	*figures = figures_of(episode);
	figures->count = 0;
	figures->operation = arena_strdup(arena, figures->operation);
	figures->requester.thread = arena_strdup(arena, figures->requester.thread);
	figures->requester.process = arena_strdup(arena, figures->requester.process);
	/* Its episodes have no more of their stacks in common. */
	figures->requester.depth = caller != NULL;
	figures->requester.stack = frames_copy(arena, caller, caller != NULL);
	for (int i = 0; i < TIME_COUNT; i++)
		group->times[i] = NS_UNKNOWN;
	return *vec_push(&tally->groups) = group;
}

static void add_to_sums(struct tally *tally, const struct episode *episode,
			const int64_t times[TIME_COUNT], int64_t begin_ns)
{
	uint64_t key = key_of(episode, times);
	struct tally_group *group = table_get(&tally->by_key, key);

	if (!group)
		table_put(&tally->by_key, key, group = add_group(tally, episode));
	group->figures.count++;
	for (int i = 0; i < TIME_COUNT; i++)
		if (times[i] >= 0)
			group->times[i] = add_saturating(MAX(group->times[i], 0), times[i]);
	tally->first_ns = tally->count ? MIN(tally->first_ns, begin_ns) : begin_ns;
	tally->last_ns = tally->count ? MAX(tally->last_ns, begin_ns) : begin_ns;
	tally->count++;
}

bool tally_take(struct tally *tally, const struct episode *episode, int64_t begin_ns,
		int64_t now_ns)
{
	int64_t times[TIME_COUNT];

	if (episode->gc || tally->passed_over < SINGLES_PER_SECOND) {
		tally->passed_over += !episode->gc;
		return false;
	}
	figures_read_times(episode, times);
	add_to_sums(tally, episode, times, begin_ns);
	if (tally->count == MOST_EPISODES_IN_FIGURES)
		tally_flush(tally, now_ns);
	return true;
}

void tally_free(struct tally *tally)
{
	table_free(&tally->by_key, NULL);
	vec_free(&tally->groups);
	arena_free(&tally->arena);
}
