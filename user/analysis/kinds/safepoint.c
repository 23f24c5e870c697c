/*
 * A safepoint: the VM thread stops every Java thread, and holds them until its operation is done.
 */
#include "analysis/kinds/rules.h"

static void take_request(struct open_episode *episode, const struct vm_request *request)
{
	episode->requested = request->time;
	episode->requester.tid = request->time ? request->requester : 0;
}

static bool is_polled_by(const struct open_episode *episode UNUSED, int32_t tid UNUSED,
			 int32_t vm_thread UNUSED, size_t open UNUSED)
{
	return true;
}

static enum stage stage_at(const struct event_switch_out *out)
{
	return out->stage;
}

/* Each field means what it does in this JVM's own log line. */
static void set_times(struct episode *result, const struct open_episode *episode)
{
	const struct event_end *stamps = &episode->stamps;
	const struct jvm_info *jvm = result->jvm;
	int64_t cleaned = stamps->cleanup_ns ?: stamps->sync_ns;
	int64_t reached = jvm->cleanup_in_reach ? cleaned : stamps->sync_ns;
	int64_t left = jvm->logs_leave && stamps->leave_ns ? stamps->leave_ns : stamps->end_ns;
	int64_t working = jvm->logs_cleanup ? cleaned : reached;

	if (!stamps->begin_ns)
		return;
	if (stamps->end_ns >= stamps->begin_ns)
		result->total_ns = stamps->end_ns - stamps->begin_ns;
	if (reached < stamps->begin_ns || working < reached)
		return;
	result->reach_ns = reached - stamps->begin_ns;
	if (left < working || stamps->end_ns < left)
		return;
	if (jvm->logs_cleanup)
		result->cleanup_ns = working - reached;
	result->at_ns = left - working;
	if (jvm->logs_leave)
		result->leave_ns = stamps->end_ns - left;
}

/*
 * A thread is safe only some way into `block`, and the return from the probe is a likely place to
 * lose its CPU. Once safe it only goes to sleep until the release. So if it had a further run
 * before the VM thread counted it, it needed that run. Of several, the first that the checks allow
 * is taken.
 */
static int64_t arrival_by_poll(const struct evidence *evidence, const struct party *party,
			       int64_t synced)
{
	int64_t noticed = MIN(party->noticed ?: synced, synced), arrived = party->blocked;
	const struct span *span =
		track_span_at(tracks_find(evidence->tracks, party->tid), party->blocked);

	/* It was safe already, in native code, and stopped on its way back. */
	if (party->blocked > noticed)
		return 0;
	if (evidence->jvm->stops_by_lock || !span || !party->awaited)
		return arrived;
	while (span->end < noticed &&
	       (arrived == party->blocked || span->end < party->last_awaited ||
		span->state != SPAN_RUNNING)) {
		span++;
		if (span->state == SPAN_RUNNING && span[-1].state != SPAN_RUNNING)
			arrived = span->begin;
	}
	if (noticed == ONGOING && span->state == SPAN_RUNNABLE && party->last_awaited > span->begin)
		return ONGOING;
	return arrived;
}

/*
 * From JDK 17 a check lists exactly the threads that the VM thread goes to sleep for. One that is
 * not in the first had stopped before the VM thread got round to it.
 */
static bool was_never_awaited(const struct evidence *evidence, const struct open_episode *episode,
			      const struct party *party)
{
	return !evidence->jvm->stops_by_lock && !party->last_awaited && party->noticed &&
	       party->noticed == episode->first_check;
}

const struct kind_rules safepoint_rules = {
	.take_request = take_request,
	.is_polled_by = is_polled_by,
	.stage_at = stage_at,
	.set_times = set_times,
	.path = {.arrival_by_poll = arrival_by_poll, .was_never_awaited = was_never_awaited},
};
