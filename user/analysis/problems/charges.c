#include "analysis/problems/charges.h"

#include "analysis/problems/operations.h"
#include "model/operation.h"

/* Less of a wait than this inside a collection is part of it. */
#define NOTABLE_IN_COLLECTION_NS (10 * NS_PER_MS)
/* An operation that worked this long, and that need not have run, owns its waits for a CPU. */
#define LONG_WORK_NS (10 * NS_PER_MS)
#define WORKERS_PER_CPU INT64_C(2)
#define NOTABLE_CLEANUP_NS NS_PER_MS

/*
 * The charges of one episode. A verdict or the operation's own time may be split in two or three.
 */
struct bill {
	struct charge charges[2 * CAUSE_COUNT + 3];
	size_t count;
};

static void add(struct bill *bill, struct charge charge)
{
	if ((charge.ns > 0 || charge.waited_ns > 0) && bill->count < ARRAY_SIZE(bill->charges))
		bill->charges[bill->count++] = charge;
}

static int64_t part_of(int64_t ns, int64_t part, int64_t whole)
{
	return part >= whole ? ns : (int64_t)((double)ns * (double)part / (double)whole);
}

/* Moving a neighbour gives back only the time for which it had the CPU. */
static void add_verdict(struct bill *bill, const struct verdict *verdict, int64_t ns)
{
	struct charge charge = {verdict->problem,  verdict->subject, verdict, false, ns,
				verdict->waited_ns};

	if (verdict->problem == PROBLEM_NEIGHBOUR) {
		charge.ns = part_of(ns, verdict->queue->offenders[0].ns, verdict->thread_ns);
		add(bill, (struct charge){.problem = PROBLEM_CPU_STARVED,
					  .verdict = verdict,
					  .ns = ns - charge.ns});
	}
	add(bill, charge);
}

static int64_t in_cleanup(const struct episode *episode, enum cause cause)
{
	int64_t ns = 0;

	for (size_t i = 0; i < episode->path.count; i++) {
		const struct step *step = &episode->path.steps[i];

		if (step->phase == PHASE_CLEANUP &&
		    (step->cause == cause || episode->jvm->from_log))
			ns += step->ns;
	}
	return ns;
}

/* The VM's housekeeping comes with any pause, and is not the operation's doing. */
static int64_t cleanup_ns(const struct episode *episode)
{
	int64_t ns = in_cleanup(episode, CAUSE_RUNNING);

	if (ns >= LONG_WORK_NS && !episode->jvm->from_log)
		return ns + in_cleanup(episode, CAUSE_RUNQUEUE);
	return ns >= NOTABLE_CLEANUP_NS ? ns : 0;
}

/* Then every collection waits a little, and fewer workers would end that. */
static bool has_too_many_workers(const struct jvm_info *jvm, const struct verdict *verdict)
{
	int64_t workers;

	return verdict->queue && verdict->queue->allowed_count &&
	       jvm_info_flag(jvm, "ParallelGCThreads", &workers) &&
	       workers > WORKERS_PER_CPU * verdict->queue->allowed_count;
}

static bool goes_with_operation(const struct episode *episode, const struct verdict *verdict,
				unsigned traits)
{
	enum cause cause = verdict->step.cause;

	if ((episode->gc || traits & OPERATION_COLLECTS) &&
	    verdict->step.ns < NOTABLE_IN_COLLECTION_NS &&
	    !has_too_many_workers(episode->jvm, verdict) &&
	    (cause == CAUSE_RUNQUEUE || cause == CAUSE_UNEXPLAINED || cause == CAUSE_BACKOFF))
		return true;
	if (cause != CAUSE_RUNQUEUE)
		return false;
	if (verdict->step.phase == PHASE_CLEANUP)
		return in_cleanup(episode, CAUSE_RUNNING) >= LONG_WORK_NS;

	struct charge own;

	operation_charge(&own, episode, traits, 0);
	/* A phase is blamed only for notable work. */
	return verdict->step.phase == PHASE_AT && charge_has_cure(&own) &&
	       (episode->work_ns >= LONG_WORK_NS || own.problem == PROBLEM_GC_WORK);
}

static void take(struct bill *bill, int64_t *own_ns, int64_t ns, enum problem_kind problem,
		 const char *subject)
{
	ns = MIN(ns, *own_ns);
	*own_ns -= ns;
	add(bill,
	    (struct charge){.problem = problem, .subject = subject, .ns = ns, .waited_ns = ns});
}

static void add_own_time(struct bill *bill, const struct episode *episode, unsigned traits,
			 int64_t own_ns)
{
	if (own_ns >= NOTABLE_CLEANUP_NS) {
		take(bill, &own_ns, cleanup_ns(episode), PROBLEM_GC_WORK,
		     gc_phase_names[GC_CLEANUP]);
		take(bill, &own_ns, off_cpu_ns(episode, own_ns), PROBLEM_OFF_CPU, NULL);
	}
	if (own_ns > 0 && bill->count < ARRAY_SIZE(bill->charges))
		operation_charge(&bill->charges[bill->count++], episode, traits, own_ns);
}

/* A long wait is a problem even if none of its parts is, so the largest answers for all of it. */
static void settle(struct accounts *accounts, const struct episode *episode, struct bill *bill)
{
	struct charge *largest = bill->charges;

	for (size_t i = 1; i < bill->count; i++)
		if (bill->charges[i].waited_ns > largest->waited_ns)
			largest = &bill->charges[i];
	if (bill->count)
		largest->waited_ns = MAX(largest->waited_ns, episode->longest_ns);
	for (size_t i = 0; i < bill->count; i++)
		accounts_charge(accounts, episode, &bill->charges[i]);
}

void charge_episode(struct accounts *accounts, const struct episode *episode, unsigned traits)
{
	int64_t own_ns = episode->lost_ns;
	struct bill bill;

	bill.count = 0;
	for (size_t i = 0; episode->abnormal && episode->longest_ns && i < episode->verdict_count;
	     i++) {
		const struct verdict *verdict = &episode->verdicts[i];
		int64_t ns = MIN(verdict->lost_ns, own_ns);

		if (verdict->problem == PROBLEM_OPERATION ||
		    goes_with_operation(episode, verdict, traits))
			continue;
		add_verdict(&bill, verdict, ns);
		own_ns -= ns;
	}
	add_own_time(&bill, episode, traits, own_ns);
	/* Only its length is known, and nothing of it is counted as lost. */
	if (!bill.count && episode->longest_ns)
		add(&bill, (struct charge){.problem = PROBLEM_UNEXPLAINED,
					   .waited_ns = episode->longest_ns});
	settle(accounts, episode, &bill);
}

void charge_to_full_heap(struct accounts *accounts, const struct episode *episode)
{
	accounts_charge(accounts, episode,
			&(struct charge){.problem = PROBLEM_HEAP_FULL,
					 .ns = episode->lost_ns,
					 .waited_ns = episode->longest_ns});
}
