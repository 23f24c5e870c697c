#include "analysis/engine/particulars.h"

#include "analysis/engine/offenders.h"
#include "analysis/engine/samples.h"
#include "model/cgroup.h"

/* Many short waits for one file outweigh one longer wait for another. */
static const struct piece *most_typical_piece(const struct inquiry *inquiry)
{
	const struct piece *typical = inquiry->longest;
	struct table sums = {0};
	int64_t largest = 0;

	vec_each(piece, &inquiry->path->pieces) {
		if (!culprits_share(inquiry, piece))
			continue;

		uint64_t key = table_key(piece_subject(piece), piece_sleep(piece).kind);
		int64_t sum = (intptr_t)table_get(&sums, key) + inquiry_share(inquiry, piece);

		table_put(&sums, key, (void *)(intptr_t)sum);
		if (sum > largest) {
			largest = sum;
			typical = piece;
		}
	}
	table_free(&sums, NULL);
	return typical;
}

/* During the culprit's time on the path, whatever that time was put down to. */
static int64_t count_faults(const struct inquiry *inquiry)
{
	double faults = 0;

	vec_each(piece, &inquiry->path->pieces) {
		const struct span *span = piece->span;

		if (piece->tid == inquiry->verdict->step.tid && piece->phase != PHASE_RESUME &&
		    span && span->state == SPAN_RUNNING && span->end != ONGOING &&
		    span->run.counted_from < span->end)
			faults += (double)span->run.counters.faults *
				  (double)overlap(piece->begin, piece->end, span->run.counted_from,
						  span->end) /
				  (double)(span->end - span->run.counted_from);
	}
	return (int64_t)faults;
}

static void add_stack(struct inquiry *inquiry, bool in_fault)
{
	struct verdict *verdict = inquiry->verdict;
	int64_t end = 0;

	vec_each(piece, &inquiry->path->pieces)
		if (piece->tid == verdict->step.tid && piece->phase == PHASE_REACH)
			end = piece->end;

	const struct sample *sample =
		samples_typical(tracks_find(inquiry->evidence->tracks, verdict->step.tid),
				inquiry->path->starts[PHASE_REACH], end, in_fault);

	if (!sample || verdict->step.phase != PHASE_REACH)
		return;
	verdict->stack = sample->frames;
	verdict->depth = sample->depth;
	verdict->method = sample_method(sample);
	verdict->virtual_thread = sample->virtual_thread;
}

static void add_running(struct inquiry *inquiry)
{
	struct verdict *verdict = inquiry->verdict;

	if (verdict->work) {
		verdict->subject = inquiry->result->operation;
		return;
	}
	/* Small delays can add up to a slow episode, and then no code is to blame for it. */
	if (verdict->thread_ns >= ABNORMAL_DELAY_NS)
		add_stack(inquiry, false);
	if (verdict->depth)
		verdict->subject = verdict->method ?: verdict->stack[0].name;
	verdict->faults = count_faults(inquiry);
}

static void add_fault(struct inquiry *inquiry)
{
	struct verdict *verdict = inquiry->verdict;

	add_stack(inquiry, verdict->sleep.kind != SLEEP_NONE);
	if (verdict->sleep.kind != SLEEP_NONE)
		return;
	verdict->subject = verdict->method;
	verdict->faults = count_faults(inquiry);
}

static void add_quota(struct inquiry *inquiry)
{
	const struct event_throttle *throttle = inquiry->longest->throttle;

	inquiry->verdict->quota =
		(struct quota){throttle->path, throttle->quota_ns, throttle->period_ns};
	inquiry->verdict->subject = cgroup_limit(throttle->path, inquiry->arena);
}

static void add_reclaim(struct inquiry *inquiry)
{
	const struct reclaim *reclaim = inquiry->longest->reclaim;

	if (!reclaim)
		return;
	inquiry->verdict->cgroup = reclaim->cgroup;
	inquiry->verdict->reclaim = reclaim_reason_of(reclaim->compaction, reclaim->cgroup);
}

/* Where most of the cause's time is on the path because its thread held a named lock. */
static void add_held_lock(struct inquiry *inquiry)
{
	const struct tracks *tracks = inquiry->evidence->tracks;
	struct verdict *verdict = inquiry->verdict;
	const struct piece *holding = NULL;
	int64_t held = 0;

	vec_each(piece, &inquiry->path->pieces) {
		if (!piece->waiter || !piece->lock || !inquiry_share(inquiry, piece) ||
		    (holding && holding->lock != piece->lock))
			continue;
		if (!holding || piece->tid == verdict->step.tid)
			holding = piece;
		held += inquiry_share(inquiry, piece);
	}
	if (!holding || held < verdict->step.ns / 2)
		return;

	const struct span *wait =
		track_span_at(tracks_find(tracks, holding->waiter), holding->begin);

	if (wait && wait->state == SPAN_ASLEEP)
		verdict->held_lock = wait->sleep.reason;
	verdict->subject = verdict->held_lock.subject = holding->lock;
	verdict->waiter = tracks_name(tracks, holding->waiter);
	verdict->holder = tracks_name(tracks, holding->holder);
	verdict->delayed_holder = holding->holder != holding->tid;
}

/* For the causes that have more to them than the reason for a sleep. */
static void (*const gatherers[CAUSE_COUNT])(struct inquiry *inquiry) = {
	[CAUSE_THROTTLED] = add_quota, [CAUSE_RUNQUEUE] = offenders_find,
	[CAUSE_RECLAIM] = add_reclaim, [CAUSE_PAGE_FAULT] = add_fault,
	[CAUSE_RUNNING] = add_running,
};

void particulars_add(struct inquiry *inquiry)
{
	struct verdict *verdict = inquiry->verdict;
	const struct step *step = &verdict->step;
	const struct episode_thread *thread = episode_thread_of(inquiry->result, verdict);

	if (step->cause != CAUSE_RUNQUEUE)
		inquiry->longest = most_typical_piece(inquiry);
	verdict->has_evidence = true;
	verdict->was_awaited = thread && thread->waited_for && step->phase == PHASE_REACH;
	/* Inside the operation, any thread on the path but the runner is a GC worker. */
	verdict->is_gc_worker = step->phase == PHASE_AT && step->tid != inquiry->episode->tid;
	verdict->subject = piece_subject(inquiry->longest);
	verdict->sleep = piece_sleep(inquiry->longest);
	if (step->cause == CAUSE_LOCK && inquiry->longest->holder)
		verdict->holder = tracks_name(inquiry->evidence->tracks, inquiry->longest->holder);
	if (gatherers[step->cause])
		gatherers[step->cause](inquiry);
	if (!verdict->work)
		add_held_lock(inquiry);
}
