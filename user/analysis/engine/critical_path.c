#include "analysis/engine/critical_path.h"

/*
 * A thread that parks or yields this soon after it was last seen awaited was running Java code
 * until then.
 */
#define ONE_CHECK_NS (1200 * NS_PER_US)

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
	return MAX(low, MIN(value, high));
}

static bool left_by_choice(const struct span *next)
{
	return next->state == SPAN_ASLEEP || (next->state == SPAN_RUNNABLE && next->wait.yielded);
}

/*
 * It left for native code or parked, which no probe sees. Of the instants that fit the evidence
 * this takes the earliest, so that a doubt never counts against the thread.
 */
static int64_t arrival_by_checks(const struct track *track, const struct party *party,
				 int64_t noticed)
{
	const struct span *span = track_span_at(track, party->last_awaited);
	int64_t ran = track_next_run(track, party->last_awaited);

	if (!span)
		return party->last_awaited;
	/* Counted as safe without having run: it was safe already, and the flag not yet set. */
	if (ran >= noticed)
		return span->state == SPAN_RUNNABLE ? party->last_awaited : span->begin;
	span = track_span_at(track, ran);
	if (span->end < noticed && span->end - ran < ONE_CHECK_NS && left_by_choice(&span[1]))
		return span->end;
	return ran;
}

static int64_t arrival(const struct evidence *evidence, const struct rendezvous *rendezvous,
		       const struct party *party, int64_t synced)
{
	const struct track *track = tracks_find(evidence->tracks, party->tid);
	int64_t noticed = party->noticed ? party->noticed : synced;
	int64_t by_poll = party->blocked ? rendezvous->arrival_by_poll(evidence, party, synced) : 0;

	if (by_poll)
		return by_poll;
	/* Never awaited, or safe long before it came back from native code and blocked. */
	if (!party->last_awaited)
		return party->blocked ? party->blocked : noticed;
	return noticed == ONGOING ? ONGOING : arrival_by_checks(track, party, noticed);
}

/* The awaited thread that stopped last; of several still awaited, the first found. */
static const struct party *find_straggler(const struct evidence *evidence,
					  const struct rendezvous *rendezvous,
					  struct open_episode *episode, int64_t synced)
{
	const struct party *straggler = NULL;

	vec_each(party, &episode->parties) {
		party->arrived =
			MAX(arrival(evidence, rendezvous, party, synced), episode_begin(episode));
		/* Its flag was read in the instant before the VM thread would have set it. */
		if (party->arrived > synced && party->arrived != ONGOING && !party->last_awaited)
			party->awaited = false;
		if (rendezvous->was_never_awaited &&
		    rendezvous->was_never_awaited(evidence, episode, party))
			party->awaited = false;
		if (party->awaited && (!straggler || party->arrived > straggler->arrived))
			straggler = party;
	}
	return straggler;
}

/* Where the JVM gives no such stamp: when the runner was back after the last arrival. */
static int64_t infer_sync(const struct evidence *evidence, const struct rendezvous *rendezvous,
			  const struct open_episode *episode, const struct party *straggler)
{
	const struct track *runner = tracks_find(evidence->tracks, episode->tid);
	int64_t synced = straggler ? straggler->arrived : episode_begin(episode);

	if (!runner)
		return synced;
	if (rendezvous->earliest_sync)
		synced = MAX(synced, rendezvous->earliest_sync(runner, episode));
	return track_next_run(runner, synced);
}

/*
 * The first sleep after the last arrival may have been decided on just before it. A further one
 * means that the VM thread was still waiting for somebody whom the probes did not see.
 */
static void label_backoff(piece_list *pieces, size_t first, int32_t runner, int64_t arrived)
{
	int later_sleeps = 0;

	for (size_t i = first; i < pieces->count; i++) {
		struct piece *piece = &pieces->items[i];

		if (piece->tid != runner || !piece->span ||
		    !span_is_sleep(piece->span, SLEEP_TIMER))
			continue;
		later_sleeps += piece->span->begin >= arrived;
		if (later_sleeps <= 1 && !piece->span->coarse)
			piece->cause = CAUSE_BACKOFF;
		else
			piece->tid = 0;
	}
}

static void find_reach(struct critical_path *path, const struct evidence *evidence,
		       const struct open_episode *episode, const struct party *straggler)
{
	int64_t begin = path->starts[PHASE_REACH], end = path->starts[PHASE_CLEANUP];
	int64_t armed = episode->before_trace ? begin : clamp(episode->armed ?: end, begin, end);
	int64_t arrived = straggler ? clamp(straggler->arrived, armed, end) : armed;

	path->first_held = armed;
	vec_each(party, &episode->parties)
		if (party->blocked)
			path->first_held = clamp(party->blocked, begin, path->first_held);
	blame_path(evidence, episode->tid, PHASE_REACH, begin, armed, &path->pieces);
	if (straggler)
		blame_path(evidence, straggler->tid, PHASE_REACH, armed, arrived, &path->pieces);

	size_t first = path->pieces.count;

	blame_path(evidence, episode->tid, PHASE_REACH, arrived, end, &path->pieces);
	label_backoff(&path->pieces, first, episode->tid, arrived);
}

static void find_resume(struct critical_path *path, const struct evidence *evidence,
			struct open_episode *episode, int64_t now)
{
	int64_t released = path->starts[PHASE_LEAVE], end = path->starts[PHASE_RESUME];
	const struct party *last = NULL;

	path->all_resumed = released;
	vec_each(party, &episode->parties) {
		party->resumed = ONGOING;
		if (!party->blocked || !kind_has_phase(episode->kind, PHASE_RESUME) ||
		    (!episode->ended && released == end))
			continue;
		party->resumed = track_next_run(tracks_find(evidence->tracks, party->tid),
						MAX(released, party->blocked));
		if (!last || party->resumed > last->resumed)
			last = party;
	}
	/* Those that stopped before the trace were not seen to. */
	if (episode->before_trace)
		path->all_resumed = end;
	else if (last)
		path->all_resumed = MIN(last->resumed, MAX(now, end));
	path->starts[PHASE_COUNT] = MAX(end, path->all_resumed);
	if (last)
		blame_path(evidence, last->tid, PHASE_RESUME, end, path->starts[PHASE_COUNT],
			   &path->pieces);
}

void critical_path_find(struct critical_path *path, const struct evidence *evidence,
			const struct rendezvous *rendezvous, struct open_episode *episode,
			int64_t now)
{
	const struct event_end *stamps = &episode->stamps;
	int64_t *starts = path->starts;
	int64_t begin = episode_begin(episode);
	int64_t end = MAX(episode->ended ? stamps->end_ns : now, begin);
	int64_t stamped = stamps->synced_before_trace ? begin : stamps->sync_ns;
	int64_t seen = episode->synced ?: ONGOING;
	int64_t synced = stamped ?: (episode->ended ? end : seen);
	const struct party *straggler = find_straggler(evidence, rendezvous, episode, synced);

	if (episode->ended && !stamped)
		synced = infer_sync(evidence, rendezvous, episode, straggler);
	starts[PHASE_REQUEST] = episode->requested ? MIN(episode->requested, begin) : begin;
	starts[PHASE_REACH] = begin;
	starts[PHASE_CLEANUP] = clamp(synced, begin, end);
	starts[PHASE_AT] = clamp(stamps->cleanup_ns, starts[PHASE_CLEANUP], end);
	starts[PHASE_LEAVE] = clamp(episode_release(episode) ?: end, starts[PHASE_AT], end);
	starts[PHASE_RESUME] = end;

	path->pieces.count = 0;
	for (enum phase phase = PHASE_REQUEST; phase < PHASE_RESUME; phase++) {
		if (phase == PHASE_REACH)
			find_reach(path, evidence, episode, straggler);
		else
			blame_path(evidence, episode->tid, phase, starts[phase], starts[phase + 1],
				   &path->pieces);
	}
	find_resume(path, evidence, episode, now);
}
