#include "analysis/problems/ledger.h"

#include "analysis/kept.h"
#include "analysis/problems/charges.h"
#include "analysis/problems/operations.h"
#include "model/operation.h"

#define MAX_UNDECIDED 64
#define MAX_CLAIMS 256

void ledger_open(struct ledger *ledger, const struct jvm_info *jvm, int64_t now_ns,
		 int64_t start_wall_ns)
{
	ledger->totals = (struct diagnosis){.jvm = jvm,
					    .queued_ns = NS_UNKNOWN,
					    .start_wall_ns = start_wall_ns,
					    .throttling.ns = NS_UNKNOWN};
	/* A log's span is that of its episodes. */
	ledger->begin_ns = jvm->from_log ? INT64_MAX : MAX(now_ns, 0);
	ledger->end_ns = INT64_MIN;
}

static void charge(struct ledger *ledger, const struct episode *episode, unsigned traits,
		   bool heap_is_full)
{
	if (heap_is_full)
		charge_to_full_heap(&ledger->accounts, episode);
	else
		charge_episode(&ledger->accounts, episode, traits);
}

static void decide(struct ledger *ledger)
{
	vec_each(episode, &ledger->undecided) {
		charge(ledger, *episode, operation_info((*episode)->operation)->traits,
		       ledger->heap.fullness == HEAP_IS_FULL);
		kept_free(*episode);
	}
	ledger->undecided.count = 0;
}

void ledger_cycle(struct ledger *ledger, const struct collection *cycle)
{
	heap_observe(&ledger->heap, cycle);
	if (ledger->heap.fullness != HEAP_MAY_BE_FULL)
		decide(ledger);
}

void ledger_cover(struct ledger *ledger, int64_t begin_ns, int64_t end_ns)
{
	ledger->begin_ns = MIN(ledger->begin_ns, begin_ns);
	ledger->end_ns = MAX(ledger->end_ns, end_ns);
}

/* The next recording has it again, from its begin. */
static bool was_cut_off(const struct ledger *ledger, const struct episode *episode)
{
	return ledger->cut_off_ns && episode->begin_ns < ledger->cut_off_ns &&
	       episode_length(episode) > ledger->cut_off_ns - episode->begin_ns;
}

static void add_to_totals(struct ledger *ledger, const struct episode *episode, bool collects)
{
	struct diagnosis *totals = &ledger->totals;
	bool is_pause = kinds[episode->kind].stops_the_world;

	totals->lost_ns = add_saturating(totals->lost_ns, episode->lost_ns);
	if (is_pause && !was_cut_off(ledger, episode)) {
		totals->pauses += episode->longest_ns != 0;
		totals->collections += collects;
	}
	if (episode->jvm->from_log && episode->has_begin)
		ledger_cover(ledger, episode->begin_ns,
			     episode->begin_ns + MAX(episode->total_ns, 0));
	if (episode->longest_ns > totals->longest_ns) {
		totals->longest_ns = episode->longest_ns;
		totals->longest_is_pause =
			is_pause && (episode->held_ns == NS_UNKNOWN ||
				     episode->held_ns >= episode->longest_ns / 10 * 9);
		totals->longest_has_begin = episode->has_begin;
		totals->longest_begin_ns = episode->begin_ns;
	}
	if ((episode->died ? episode->stuck : episode->open_ns >= STUCK_NS) &&
	    (!totals->stuck || episode->open_ns > totals->stuck->open_ns)) {
		kept_free(totals->stuck);
		totals->stuck = kept_new(episode, 0);
	}
}

static bool waits_for_memory(const struct episode *episode)
{
	return episode->holdup && episode->holdup->kind == STALL_ALLOCATION;
}

void ledger_episode(struct ledger *ledger, const struct episode *episode)
{
	unsigned traits = operation_info(episode->operation)->traits;
	bool collects = episode->gc || traits & OPERATION_COLLECTS;
	enum fullness fullness = HEAP_HAS_ROOM;
	struct episode rest;

	if (traits & OPERATION_EXITS && !episode->died)
		return;
	if (was_cut_off(ledger, episode)) {
		rest = *episode;
		rest.lost_ns = MIN(rest.lost_ns,
				   episode_length(episode) - (ledger->cut_off_ns - rest.begin_ns));
		episode = &rest;
	}
	add_to_totals(ledger, episode, collects);
	if (episode->gc)
		ledger_cycle(ledger, episode->gc);
	if (ledger->heap.fullness != HEAP_HAS_ROOM &&
	    ((collects && !collection_was_requested(episode->gc ?: &no_collection)) ||
	     waits_for_memory(episode)))
		fullness = ledger->heap.fullness;
	if (fullness == HEAP_MAY_BE_FULL && ledger->undecided.count < MAX_UNDECIDED)
		*vec_push(&ledger->undecided) = kept_new(episode, 0);
	else
		charge(ledger, episode, traits, fullness == HEAP_IS_FULL);
}

/* A probe that fires vouches for the time before too. A stall that was missed stays so. */
void ledger_blind_spots(struct ledger *ledger, const struct event_blind_spots *spots)
{
	ledger->totals.unconfirmed = spots->unconfirmed;
	ledger->totals.lacks_stalls |= spots->lacks_stalls;
	ledger->totals.lacks_threads |= spots->lacks_threads;
}

void ledger_claim(struct ledger *ledger, const struct claim *claim)
{
	vec_each(sum, &ledger->claims) {
		if (sum->problem != claim->problem || sum->kind != claim->kind ||
		    !same_text(sum->operation, claim->operation))
			continue;
		sum->ns = add_saturating(sum->ns, claim->ns);
		sum->count = add_saturating(sum->count, claim->count);
		sum->longest_ns = MAX(sum->longest_ns, claim->longest_ns);
		return;
	}
	if (ledger->claims.count == MAX_CLAIMS)
		return;
	*vec_push(&ledger->claims) = *claim;
	vec_last(&ledger->claims)->operation = xstrdup(claim->operation);
}

void ledger_finding(struct ledger *ledger, const struct finding *finding)
{
	for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
		if (!same_text(problems[kind].name, finding->kind))
			continue;
		arena_reset(&ledger->latest[kind].arena);
		ledger->latest[kind].finding = finding_copy(&ledger->latest[kind].arena, finding);
	}
}

/*
 * The kernel sums throttled time over CPUs. In a period P with a quota Q, N busy CPUs are each
 * throttled for P - Q/N, which sums to T = NP - Q: so T tells N.
 */
static int64_t time_throttled(const struct throttling *throttling)
{
	const struct quota *quota = &throttling->quota;

	if (!quota->cgroup || throttling->throttled_periods <= 0 || quota->period_ns <= 0)
		return throttling->ns;

	double per_period = (double)throttling->ns / (double)throttling->throttled_periods;
	double cpus = (per_period + (double)quota->quota_ns) / (double)quota->period_ns;

	return (int64_t)((double)throttling->ns / MAX(cpus, 1));
}

/* A quota also throttles for less than any episode shows. The kernel's count has the rest. */
static void charge_throttling(struct ledger *ledger)
{
	struct throttling throttling = ledger->totals.throttling;
	struct charge charge = {.problem = PROBLEM_CPU_QUOTA, .subject = throttling.quota.cgroup};
	int64_t span_ns = ledger->end_ns - ledger->begin_ns;
	int64_t in_episodes = 0;

	vec_each(account, &ledger->accounts.all) {
		if ((*account)->sum.kind != PROBLEM_CPU_QUOTA)
			continue;
		in_episodes += (*account)->sum.ns;
		charge.subject = (*account)->sum.subject;
		/* Where the periods were not counted, it may have been throttled in each. */
		if (!throttling.quota.cgroup && (*account)->sum.verdict) {
			throttling.quota = (*account)->sum.verdict->quota;
			throttling.throttled_periods = span_ns / MAX(throttling.quota.period_ns, 1);
		}
	}
	charge.ns =
		MIN(time_throttled(&throttling) - in_episodes, span_ns - ledger->totals.lost_ns);
	if (charge.ns <= 0)
		return;
	accounts_charge(&ledger->accounts, NULL, &charge);
	ledger->totals.lost_ns += charge.ns;
}

void ledger_close(struct ledger *ledger, int64_t now_ns, const struct event_jvm_gone *gone)
{
	decide(ledger);
	ledger->totals.unconfirmed |= gone->unconfirmed;
	ledger->totals.throttling = (struct throttling){
		gone->throttled_ns,
		{xstrdup(gone->quota_cgroup), gone->quota_ns, gone->period_ns},
		gone->throttled_periods,
		gone->periods,
	};
	if (ledger->totals.jvm->from_log)
		return;
	ledger->end_ns = MAX(now_ns, ledger->begin_ns);
	if (gone->throttled_ns > 0)
		charge_throttling(ledger);
}

static void forget_losses(struct ledger *ledger)
{
	vec_each(claim, &ledger->claims)
		free((char *)claim->operation);
	vec_free(&ledger->claims);
	accounts_free(&ledger->accounts);
	kept_free(ledger->totals.stuck);
}

void ledger_start_afresh(struct ledger *ledger, int64_t now_ns)
{
	const struct diagnosis *totals = &ledger->totals;
	struct event_blind_spots spots = {totals->unconfirmed, totals->lacks_stalls,
					  totals->lacks_threads};
	int64_t queued_ns = MIN(totals->queued_ns, 0);

	forget_losses(ledger);
	ledger_open(ledger, ledger->totals.jvm, now_ns, ledger->totals.start_wall_ns);
	ledger->totals.queued_ns = queued_ns;
	ledger_blind_spots(ledger, &spots);
}

void ledger_free(struct ledger *ledger)
{
	forget_losses(ledger);
	vec_each(episode, &ledger->undecided)
		kept_free(*episode);
	for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++)
		arena_free(&ledger->latest[kind].arena);
	vec_free(&ledger->undecided);
	free((char *)ledger->totals.throttling.quota.cgroup);
}
