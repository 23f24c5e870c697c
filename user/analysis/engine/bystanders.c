/*
 * A handshake, or a pause whose threads have been released, keeps the window open while thousands
 * of threads go about their work. Few of those come to be on a path, as the holder of a lock. So
 * once the histories are long, such a thread keeps only its newest spans and those that an episode
 * needs. What lay between them becomes unknown.
 */
#include "analysis/engine/bystanders.h"

/* Of all threads together: about 2 MB. */
#define MANY_SPANS 16384
/* Later events may yet correct them. */
#define SPARED_SPANS 3

static int64_t needed_by(const struct open_episode *episode, const struct track *track)
{
	if (track->tid == episode->tid || track->tid == episode->requester.tid)
		return ONGOING;
	if (kinds[episode->kind].stops_the_world)
		return episode_release(episode) ? track_next_run(track, episode_release(episode))
						: ONGOING;

	const struct party *party = episode_find_party(episode, track->tid);

	return party ? MAX(party->blocked, party->noticed) ?: ONGOING : 0;
}

/* Keeps the span that holds the instant `needed`, and all before it. */
static void forget_after(struct track *track, int64_t needed)
{
	size_t first;

	vec_partition(first, &track->spans, span, span->begin <= needed);
	if (first + 1 + SPARED_SPANS >= track->spans.count)
		return;

	struct span *gap = &track->spans.items[first];

	memmove(gap + 1, vec_last(&track->spans) + 1 - SPARED_SPANS, SPARED_SPANS * sizeof(*gap));
	gap->end = gap[1].begin;
	span_mark_unknown(gap);
	track->spans.count = first + 1 + SPARED_SPANS;
	track->condensed_count = 0;
	vec_shrink(&track->spans);
}

void forget_bystanders(struct tracks *tracks, const open_episode_list *episodes, int32_t vm_thread)
{
	size_t spans = 0;

	vec_each(track, &tracks->with_history)
		spans += (*track)->spans.count;
	if (spans < MANY_SPANS)
		return;
	vec_each(track, &tracks->with_history) {
		int64_t needed = (*track)->tid == vm_thread ? ONGOING : 0;

		vec_each(episode, episodes)
			needed = MAX(needed, needed_by(*episode, *track));
		forget_after(*track, needed);
	}
}
