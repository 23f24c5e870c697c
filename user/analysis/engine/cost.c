/*
 * While the world stands still, all of the time is lost. Before that, and throughout a handshake,
 * only the thread that asked waits. Its wait counts by its share of the threads that were working,
 * and not at all if it is one of the VM's own.
 */
#include "analysis/engine/cost.h"

#include "model/operation.h"

/* A shorter wait for a pause to begin is not worth counting beside the pause. */
#define NOTABLE_REQUEST_NS (10 * NS_PER_MS)
/* A thread that ran this long with no poll owns its waits for a CPU too. */
#define LONG_RUN_NS (10 * NS_PER_MS)
#define CLEARED_BELOW_SHARE 5

struct cost {
	int64_t held_ns;  /* every thread waited */
	int64_t alone_ns; /* only the one that asked */
};

static bool is_for_the_vm(const struct episode *episode)
{
	return operation_info(episode->operation)->traits & OPERATION_IS_THE_VMS;
}

void cost_estimate(struct episode *episode)
{
	bool is_pause = kinds[episode->kind].stops_the_world;
	int64_t ns = episode->held_ns == NS_UNKNOWN ? episode_length(episode) : episode->held_ns;

	episode->longest_ns = is_pause || !is_for_the_vm(episode) ? MAX(ns, 0) : 0;
	episode->lost_ns = is_pause ? episode->longest_ns : 0;
}

static struct cost cost_of(const struct inquiry *inquiry, const struct piece *piece)
{
	const struct critical_path *path = inquiry->path;
	int64_t ns = counted_ns(path, piece), held_ns = 0;

	if (kinds[inquiry->result->kind].stops_the_world)
		held_ns = overlap(piece->begin, piece->begin + ns, path->first_held, ONGOING);
	return (struct cost){held_ns, ns - held_ns};
}

/* The part of the requester's own wait that counts as a wait. */
static double requesters_share(const struct inquiry *inquiry)
{
	int64_t alone_ns = 0;

	vec_each(piece, &inquiry->path->pieces)
		alone_ns += cost_of(inquiry, piece).alone_ns;
	if (!alone_ns || is_for_the_vm(inquiry->result) ||
	    (kinds[inquiry->result->kind].stops_the_world && alone_ns < NOTABLE_REQUEST_NS))
		return 0;
	return 1 - (double)MIN(inquiry->episode->paused_ns, alone_ns) / (double)alone_ns;
}

static struct verdict *find_verdict(const struct inquiry *inquiry, enum cause cause, bool work)
{
	for (size_t i = 0; i < inquiry->result->verdict_count; i++)
		if (inquiry->verdict[i].step.cause == cause && inquiry->verdict[i].work == work)
			return &inquiry->verdict[i];
	return NULL;
}

static bool is_straggling(const struct verdict *running, const struct piece *piece)
{
	return piece->tid == running->step.tid && piece->phase == PHASE_REACH;
}

/* First touches of memory keep a thread on its CPU, and from its poll, as its own code does. */
static bool is_on_cpu(const struct piece *piece)
{
	return piece->span && piece->span->state == SPAN_RUNNING && piece->cause != CAUSE_RECLAIM;
}

/* When the thread of a long run with no poll first ran; ONGOING if there was no such run. */
static int64_t start_of_long_run(const struct inquiry *inquiry, const struct verdict *running)
{
	int64_t first = ONGOING, ran_ns = 0;

	if (!running || !running->was_awaited)
		return ONGOING;
	vec_each(piece, &inquiry->path->pieces) {
		if (!is_straggling(running, piece) || !is_on_cpu(piece))
			continue;
		first = MIN(first, piece->begin);
		ran_ns += piece->cause == CAUSE_STOLEN ? 0 : piece_ns(piece);
	}
	return ran_ns >= LONG_RUN_NS ? first : ONGOING;
}

/* Small delays that have no verdict go with the first. */
static struct verdict *owner_of(const struct inquiry *inquiry, const struct piece *piece,
				struct verdict *running, int64_t run_began)
{
	struct verdict *own = find_verdict(inquiry, piece->cause, piece_is_work(piece));
	bool needs_cpu = piece->span && (is_on_cpu(piece) || piece->span->state == SPAN_RUNNABLE);

	if (piece->begin >= run_began && is_straggling(running, piece) && needs_cpu)
		return running;
	return own || piece_is_work(piece) ? own : inquiry->verdict;
}

static enum problem_kind problem_of(const struct verdict *verdict)
{
	enum cause cause = verdict->step.cause;

	if (held_a_lock(verdict) &&
	    (cause == CAUSE_RUNNING || cause == CAUSE_RUNQUEUE || cause == CAUSE_LOCK))
		return PROBLEM_CONTENTION;
	if (verdict->work)
		return PROBLEM_OPERATION;
	if (cause == CAUSE_RUNNING && verdict->was_awaited)
		return PROBLEM_NO_POLL;
	/* Waking many threads is part of what the operation costs. */
	if (cause == CAUSE_RUNNING)
		return PROBLEM_OPERATION;
	if (verdict_behind(verdict) == BEHIND_NEIGHBOUR)
		return PROBLEM_NEIGHBOUR;
	if (verdict_behind(verdict) == BEHIND_NOBODY)
		return PROBLEM_STOLEN;
	return cause == CAUSE_LOCK && !verdict->subject ? PROBLEM_UNEXPLAINED
							: causes[cause].problem;
}

static void judge(const struct inquiry *inquiry, const struct verdict *running, int64_t run_began)
{
	const struct episode *result = inquiry->result;
	int64_t own_ns = result->work_ns + result->cause_ns[CAUSE_RUNNING];

	for (size_t i = 0; i < result->verdict_count; i++) {
		struct verdict *verdict = &inquiry->verdict[i];

		verdict->problem = problem_of(verdict);
		verdict->is_jvm_cleared =
			own_ns < (result->work_ns + result->delay_ns) / CLEARED_BELOW_SHARE;
		verdict->prolongs_no_poll = run_began != ONGOING && verdict != running &&
					    verdict->step.tid == running->step.tid &&
					    verdict->waited_ns < verdict->step.ns / 2;
	}
}

static void share_out(const struct inquiry *inquiry)
{
	struct episode *result = inquiry->result;
	struct verdict *running = find_verdict(inquiry, CAUSE_RUNNING, false);
	int64_t run_began = start_of_long_run(inquiry, running), waited_in_all = 0;
	int64_t working = 1 + (int64_t)inquiry->episode->parties.count;
	double share = requesters_share(inquiry);

	result->lost_ns = 0;
	vec_each(piece, &inquiry->path->pieces) {
		struct cost cost = cost_of(inquiry, piece);
		int64_t alone_ns = (int64_t)((double)cost.alone_ns * share);
		int64_t lost_ns = cost.held_ns + alone_ns / working;
		struct verdict *owner = result->abnormal && result->verdict_count
						? owner_of(inquiry, piece, running, run_began)
						: NULL;

		result->lost_ns += lost_ns;
		waited_in_all += cost.held_ns + alone_ns;
		if (!owner)
			continue;
		owner->lost_ns += lost_ns;
		owner->waited_ns += cost.held_ns + alone_ns;
	}
	result->longest_ns = MAX(result->held_ns, waited_in_all);
	judge(inquiry, running, run_began);
}

void cost_find(const struct inquiry *inquiry)
{
	const struct critical_path *path = inquiry->path;
	struct episode *result = inquiry->result;

	if (kinds[result->kind].stops_the_world)
		result->held_ns = overlap(path->first_held, path->starts[PHASE_RESUME],
					  path->first_held, path->all_resumed);
	if (result->abnormal || inquiry->episode->before_trace || result->held_ns == NS_UNKNOWN)
		share_out(inquiry);
	else
		result->lost_ns = result->longest_ns = result->held_ns;
}
