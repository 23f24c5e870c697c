#include "views/words/problems.h"

#include <inttypes.h>

#include "model/operation.h"
#include "views/words/advice.h"
#include "views/words/collections.h"
#include "views/words/episode.h"
#include "views/words/evidence.h"
#include "views/words/findings.h"
#include "views/words/holdups.h"
#include "views/words/homes.h"
#include "views/words/verdict.h"

/* Its worst verdict may name one of the many processes that it stands for. */
static bool is_saturation(const struct problem *problem)
{
	return problem->kind == PROBLEM_CPU_STARVED &&
	       (!problem->verdict || verdict_behind(problem->verdict) != BEHIND_OWN_THREADS);
}

void words_problem_subject(struct text *out, const struct jvm_info *jvm,
			   const struct problem *problem)
{
	if (is_saturation(problem))
		text_add(out, "a saturated host");
	else if (problem->verdict)
		words_subject(out, problem->worst, problem->verdict);
	else if (problem->kind == PROBLEM_CPU_QUOTA && problem->subject)
		words_cgroup(out, jvm, problem->subject, "");
	else if (problem->subject)
		text_add(out, problem->subject);
	else if (problem->kind == PROBLEM_OPERATION && problem->worst)
		text_add(out, problem->worst->operation ?: "");
}

/* The subject, with as much of the evidence as says more of it. */
static void add_subject(struct text *out, const struct jvm_info *jvm, const struct problem *problem)
{
	const struct verdict *verdict = problem->verdict;
	size_t start = out->length;

	text_add(out, ": ");
	if (verdict && problem->worst && !problem->worst->jvm->from_log && !held_a_lock(verdict) &&
	    verdict->step.cause != CAUSE_RUNNING && verdict->step.cause != CAUSE_RUNQUEUE)
		words_detail(out, problem->worst, verdict);
	else
		words_problem_subject(out, jvm, problem);
	if (problem->kind == PROBLEM_NEIGHBOUR && verdict && verdict->queue->offenders[0].pid > 0)
		text_addf(out, " (pid %d)", verdict->queue->offenders[0].pid);
	if (out->length == start + strlen(": "))
		out->data[out->length = start] = '\0';
}

static void add_count(struct text *out, const struct problem *problem)
{
	if (problem->count > 1)
		text_addf(out, ", %" PRId64 " times", problem->count);
}

static void add_worst(struct text *out, const struct problem *problem)
{
	const struct verdict *verdict = problem->verdict;

	if (!problem->worst)
		return;
	if (verdict && !problem->worst->jvm->from_log) {
		text_add(out, problem->count < 2  ? " "
			      : verdict->step.tid ? " At worst, "
						  : " At worst: ");
		words_delay(out, verdict);
		text_add(out, verdict->step.cause == CAUSE_RUNQUEUE ? " for a CPU" : "");
		if (verdict->depth && !same_text(problem->subject, verdict->stack->name))
			words_innermost_frames(out, verdict);
	} else if (!verdict && problem->worst->jvm->from_log && !problem->worst->operation) {
		text_addf(out, " The %spause took %s", problem->count > 1 ? "longest " : "",
			  DURATION(problem->worst->total_ns));
		if (problem->worst->verdict_count && problem->worst->verdicts->is_no_collection)
			text_add(out, ", and was no collection");
	} else {
		text_add(out, problem->count > 1 ? " At worst: " : " ");
		if (verdict)
			words_verdict(out, problem->worst, verdict);
		else
			words_headline(out, problem->worst);
	}
	text_add(out, ".");
}

static void tell_plainly(struct text *out, const struct diagnosis *diagnosis,
			 const struct problem *problem)
{
	add_subject(out, diagnosis->jvm, problem);
	add_count(out, problem);
	text_add(out, ".");
	add_worst(out, problem);
}

static void tell_of_no_poll(struct text *out, const struct diagnosis *diagnosis,
			    const struct problem *problem)
{
	int64_t waits_ns =
		problem->verdict ? problem->verdict->waited_ns - problem->verdict->step.ns : 0;

	tell_plainly(out, diagnosis, problem);
	if (waits_ns > problem->longest_ns / 10)
		text_addf(
			out,
			" The %s that it spent meanwhile waiting for a CPU or in page faults go with that.",
			DURATION(waits_ns));
}

static void tell_of_quota(struct text *out, const struct diagnosis *diagnosis,
			  const struct problem *problem)
{
	const struct throttling *throttling = &diagnosis->throttling;
	const struct quota *quota =
		problem->verdict ? &problem->verdict->quota : &throttling->quota;

	if (quota->cgroup) {
		text_add(out, " of ");
		words_cgroup(out, diagnosis->jvm, quota->cgroup, "cgroup ");
	}
	if (throttling->quota.cgroup && throttling->throttled_periods > 0)
		text_addf(out, ": throttled in %" PRId64 " of %" PRId64 " periods",
			  throttling->throttled_periods, throttling->periods);
	else if (throttling->ns > 0)
		text_addf(out, ": throttled for %s summed over CPUs", DURATION(throttling->ns));
	else
		add_count(out, problem);
	text_add(out, ".");
	add_worst(out, problem);
}

static void tell_of_operation(struct text *out, const struct diagnosis *diagnosis UNUSED,
			      const struct problem *problem)
{
	const struct episode *worst = problem->worst;

	text_add(out, worst ? ": " : "");
	if (worst && worst->gc && !worst->operation)
		words_collection(out, worst->gc);
	else if (worst)
		words_operation(out, worst);
	add_count(out, problem);
	text_addf(out, ", %s%s", problem->count > 1 ? "up to " : "", DURATION(problem->longest_ns));
	if (worst && problem->subject && !problem->finding) {
		text_add(out, ", asked for by ");
		words_requester(out, &worst->requester);
	}
	text_add(out, ".");
}

static void tell_of_holdups(struct text *out, const struct diagnosis *diagnosis UNUSED,
			    const struct problem *problem)
{
	const struct episode *worst = problem->worst;

	text_addf(out, ": %" PRId64 " %s of %s%s. %s", problem->count,
		  kind_noun(worst->kind, problem->count), problem->count > 1 ? "up to " : "",
		  DURATION(problem->longest_ns), problem->count > 1 ? "At worst, " : "In it, ");
	words_holdup(out, worst);
	text_add(out, ".");
	if (!problem->verdict || worst->holdup->kind == STALL_ALLOCATION ||
	    worst->holdup->kind == STALL_PINNED)
		return;
	text_add(out, " ");
	words_verdict(out, worst, problem->verdict);
	words_innermost_frames(out, problem->verdict);
	text_add(out, ".");
}

/* Where a log names no operation, the cause of its collection does. */
static const char *advice_on_operation(const struct episode *episode)
{
	return operation_info(episode->operation
				      ?: episode->gc ? episode->gc->cause
						     : NULL)
		->advice;
}

static void advise_by_evidence(struct text *out, const struct diagnosis *diagnosis,
			       const struct problem *problem)
{
	const struct episode *worst = problem->worst;

	if (problem->finding)
		words_finding_advice(out, problem->finding);
	else if (is_saturation(problem))
		advise_on_saturation(out, worst, problem->verdict);
	else if (problem->verdict)
		words_advice(out, worst, problem->verdict);
	else if (problem->kind == PROBLEM_CPU_QUOTA)
		advise_on_quota(out, diagnosis->jvm, &diagnosis->throttling.quota);
	else if (worst && advice_on_operation(worst))
		text_add(out, advice_on_operation(worst));
	else if (worst && worst->verdict_count && worst->jvm->from_log)
		words_advice(out, worst, worst->verdicts);
}

/* A problem that has no row here is told plainly, and gets the advice of its evidence. */
static const struct {
	problem_writer *tell; /* goes on from its title */
	problem_writer *advise;
} rows[PROBLEM_COUNT] = {
	[PROBLEM_NO_POLL] = {tell_of_no_poll, NULL},
	[PROBLEM_CPU_QUOTA] = {tell_of_quota, NULL},
	[PROBLEM_HEAP_FULL] = {tell_of_full_heap, advise_on_full_heap},
	[PROBLEM_ALLOCATION_RATE] = {tell_of_collections, advise_on_allocation},
	[PROBLEM_EXPLICIT_GC] = {tell_of_collections, advise_on_explicit_gc},
	[PROBLEM_OPERATION] = {tell_of_operation, NULL},
	[PROBLEM_METASPACE] = {tell_of_collections, advise_on_metaspace},
	[PROBLEM_HUMONGOUS] = {tell_of_collections, advise_on_humongous},
	[PROBLEM_GC_WORK] = {tell_of_collections, advise_on_gc_work},
	[PROBLEM_OFF_CPU] = {tell_of_off_cpu, advise_on_off_cpu},
};

void words_problem(struct text *out, const struct diagnosis *diagnosis,
		   const struct problem *problem)
{
	problem_writer *tell = problem->finding ? tell_of_operation : rows[problem->kind].tell;
	const struct holdup *holdup = problem->worst ? problem->worst->holdup : NULL;

	if (holdup && holdup->kind != STALL_HOST &&
	    problem->kind == holdup_kinds[holdup->kind].problem)
		tell = tell_of_holdups;
	text_add(out, problems[problem->kind].title);
	(tell ?: tell_plainly)(out, diagnosis, problem);
}

void words_problem_advice(struct text *out, const struct diagnosis *diagnosis,
			  const struct problem *problem)
{
	(rows[problem->kind].advise ?: advise_by_evidence)(out, diagnosis, problem);
}
