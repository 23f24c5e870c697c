/*
 * A handshake: its runner waits until each target has run a closure at its next poll, and nobody
 * else waits at all. The VM thread runs those for all threads, and the requester those for one.
 */
#include "analysis/kinds/rules.h"

static void take_request(struct open_episode *episode, const struct vm_request *request)
{
	episode->requester.tid =
		episode->tid == request->vm_thread ? request->requester : episode->tid;
}

/* A poll does not say which one it found, so with several open only their own targets count. */
static bool is_polled_by(const struct open_episode *episode, int32_t tid, int32_t vm_thread,
			 size_t open)
{
	if (episode->tid == tid)
		return false;
	if (episode->tid == vm_thread)
		return true;
	return episode->parties.count ? episode->parties.items[0].tid == tid : open == 1;
}

/* The runner sleeps on a timer only while it waits for its targets. */
static enum stage stage_at(const struct event_switch_out *out)
{
	return out->sleep.kind == SLEEP_TIMER ? STAGE_ARMED : STAGE_ARMING;
}

static void set_times(struct episode *result, const struct open_episode *episode)
{
	if (episode->stamps.end_ns >= episode->probed)
		result->total_ns = episode->stamps.end_ns - episode->probed;
}

static int64_t arrival_by_poll(const struct evidence *evidence UNUSED, const struct party *party,
			       int64_t synced UNUSED)
{
	return MAX(party->blocked, party->last_awaited);
}

static int64_t end_of_last_backoff(const struct track *runner, const struct open_episode *episode)
{
	int64_t end = 0;

	vec_each(span, &runner->spans)
		if (span_is_sleep(span, SLEEP_TIMER) && span->end > episode->probed &&
		    span->begin < episode->stamps.end_ns)
			end = span->end;
	return end;
}

const struct kind_rules handshake_rules = {
	.take_request = take_request,
	.is_polled_by = is_polled_by,
	.stage_at = stage_at,
	.set_times = set_times,
	.path = {.arrival_by_poll = arrival_by_poll, .earliest_sync = end_of_last_backoff},
};
