#include "analysis/engine/open_episode.h"

#define FEW_PARTIES 8

struct open_episode *episode_open(int64_t time, const struct event_begin *begin)
{
	struct open_episode *episode = xcalloc(1, sizeof(*episode));

	episode->kind = begin->kind;
	episode->id = begin->id;
	episode->tid = begin->tid;
	episode->before_trace = begin->before_trace;
	episode->probed = time;
	episode->operation = xstrdup(begin->operation);
	return episode;
}

struct party *episode_find_party(const struct open_episode *episode, int32_t tid)
{
	size_t position = (uintptr_t)table_get(&episode->party_index, tid);

	if (position)
		return &episode->parties.items[position - 1];
	for (size_t i = 0; i < MIN(episode->parties.count, FEW_PARTIES); i++)
		if (episode->parties.items[i].tid == tid)
			return &episode->parties.items[i];
	return NULL;
}

struct party *episode_party(struct open_episode *episode, int32_t tid)
{
	struct party *party = episode_find_party(episode, tid);

	if (party)
		return party;
	*vec_push(&episode->parties) = (struct party){.tid = tid};
	if (episode->parties.count > FEW_PARTIES)
		table_put(&episode->party_index, tid, (void *)(uintptr_t)episode->parties.count);
	return vec_last(&episode->parties);
}

void episode_checked(struct open_episode *episode, int64_t time, const struct event_check *check)
{
	if (!episode->backed_off && !episode->before_trace)
		episode->first_check = time;
	episode_reached(episode, time, STAGE_ARMED, true);
	for (size_t i = 0; i < check->count; i++) {
		int32_t tid = check->tids[i];
		struct party *party = episode_party(episode, tid < 0 ? -MAX(tid, -INT32_MAX) : tid);

		party->awaited = true;
		party->noticed = tid < 0 ? time : 0;
		if (tid >= 0)
			party->last_awaited = time;
	}
	/* A check tells only of changes: the others are as they were, or were never in one. */
	vec_each(party, &episode->parties)
		if (!party->noticed)
			*(party->last_awaited ? &party->last_awaited : &party->noticed) = time;
}

void episode_blocked(struct open_episode *episode, int64_t time, const struct event_block *block)
{
	struct party *party = episode_party(episode, block->tid);

	if (party->blocked)
		return;
	party->blocked = time;
	party->awaited |= block->awaited;
	if (!episode->left_cpu_unarmed)
		episode_reached(episode, time, STAGE_ARMED, false);
}

void episode_reached(struct open_episode *episode, int64_t time, enum stage stage, bool leaves_cpu)
{
	/* A thread that stopped before the runner had looked at them all proves too little. */
	if (stage == STAGE_ARMING && leaves_cpu && !episode->backed_off) {
		episode->left_cpu_unarmed = true;
		episode->armed = 0;
	}
	if (stage == STAGE_ARMED && !episode->armed)
		episode->armed = time;
	if (stage == STAGE_ARMED && leaves_cpu)
		episode->backed_off = true;
	if (stage >= STAGE_SYNCHRONIZED && !episode->synced)
		episode->synced = time;
	if (stage == STAGE_RELEASED && !episode->released)
		episode->released = time;
}

void episode_stamped(struct open_episode *episode, const struct event_end *stamps)
{
	episode->stamps = *stamps;
	episode->stamps.operation = NULL;
	if (!stamps->operation)
		return;
	free(episode->operation);
	episode->operation = xstrdup(stamps->operation);
}

void episode_collected(struct open_episode *episode, const struct collection *gc)
{
	struct collection copy = collection_copy(&episode->arena, gc);

	episode->gc = gc->kind ? arena_copy(&episode->arena, &copy, 1, sizeof(copy)) : NULL;
}

void episode_requested(struct open_episode *episode, const struct event_requested *request)
{
	episode->requester = (struct requester){
		.tid = request->tid ? MAX(request->tid, 0) : episode->requester.tid,
		.stack = frames_copy(&episode->arena, request->frames, request->depth),
		.depth = request->depth,
		.process = arena_strdup(&episode->arena, request->process),
		.pid = request->pid,
	};
}

void episode_free(struct open_episode *episode)
{
	if (!episode)
		return;
	free(episode->operation);
	arena_free(&episode->arena);
	vec_free(&episode->parties);
	table_free(&episode->party_index, NULL);
	free(episode);
}
