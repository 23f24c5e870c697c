/*
 * Episodes come by chance, so two runs of one program differ. Were they independent, the variance
 * of their sum would be the sum of their squares. A difference counts once it exceeds twice the
 * deviation that this gives, and a margin for all that makes whole runs differ: the machine's load,
 * the compiler's choices, the heap's layout.
 */
#include "analysis/compare.h"

#include <math.h>

#define DEVIATIONS 2
#define RUN_MARGIN 0.15
#define NEGLIGIBLE_SHARE 0.001
/* A diagnosis lists no problem that costs less than 1%, and no routine one under this. */
#define LARGEST_UNLISTED_SHARE 0.05
#define FEWEST_FOR_PERCENTILES 10
#define PRECISION 6

static struct sampled_trace *trace_of(struct sink *sink)
{
	return container_of(sink, struct sampled_trace, sink);
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct sampled_trace *trace = trace_of(sink);
	double lost_ns = (double)MAX(episode->lost_ns, 0);

	if (episode_is_open(episode))
		return;
	trace->lost_ns.squares += lost_ns * lost_ns;
	if (episode->complete && episode->total_ns >= 0)
		histogram_add(&trace->totals[episode->kind], episode->total_ns);
}

/* Only its longest wait is known. The others are taken to vary as much as their mean. */
static double squares_of(const struct problem *problem)
{
	double largest = (double)MIN(problem->longest_ns, problem->ns);
	double rest = (double)problem->ns - largest;

	return largest * largest +
	       (problem->count > 1 ? MIN(2 * rest / (double)(problem->count - 1), largest) * rest
				   : 0);
}

static void add_problem(struct sampled_trace *trace, const struct jvm_info *jvm,
			const struct problem *problem)
{
	struct sampled_problem *sum = &trace->problems[problem->kind];

	sum->ns.sum += (double)problem->ns;
	sum->ns.squares += squares_of(problem);
	if (problem->ns < sum->largest_ns)
		return;
	sum->largest_ns = MAX(problem->ns, 1);
	text_clear(&sum->subject);
	trace->name_subject(&sum->subject, jvm, problem);
}

static void on_jvm_gone(struct sink *sink, const struct jvm_summary *jvm)
{
	struct sampled_trace *trace = trace_of(sink);
	const struct diagnosis *diagnosis = &jvm->diagnosis;
	struct side_facts *facts = &trace->facts;

	facts->jvms++;
	facts->duration_ns = add_saturating(facts->duration_ns, MAX(diagnosis->duration_ns, 0));
	facts->from_log |= jvm->info->from_log;
	facts->is_incomplete |= diagnosis_has_blind_spot(diagnosis);
	trace->lost_ns.sum += (double)diagnosis->lost_ns;
	trace->longest_ns = MAX(trace->longest_ns, diagnosis->longest_ns);
	for (size_t i = 0; i < diagnosis->problem_count; i++)
		add_problem(trace, jvm->info, &diagnosis->problems[i]);
}

void sampled_trace_init(struct sampled_trace *trace, subject_namer *name_subject)
{
	*trace = (struct sampled_trace){.sink = {.episode = on_episode, .jvm_gone = on_jvm_gone},
					.name_subject = name_subject};
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		trace->totals[kind].precision = PRECISION;
}

void sampled_trace_free(struct sampled_trace *trace)
{
	for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++)
		text_free(&trace->problems[kind].subject);
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		histogram_free(&trace->totals[kind]);
}

/* An amount for each unit of time. It may truly be up to `unlisted` more. */
struct rate {
	double value, variance, unlisted;
};

static struct rate rate_of(struct lumps lumps, const struct sampled_trace *trace, int64_t unit_ns)
{
	double units = (double)trace->facts.duration_ns / (double)unit_ns;

	return (struct rate){lumps.sum / units, lumps.squares / units / units, 0};
}

static struct measure compare_rates(struct rate before, struct rate after, double negligible)
{
	double noise = DEVIATIONS * sqrt(before.variance + after.variance) +
		       RUN_MARGIN * MAX(before.value, after.value) + negligible;
	struct measure measure = {{before.value, after.value}, CHANGE_NOISE};

	if (after.value + after.unlisted + noise < before.value)
		measure.change = CHANGE_LOWER;
	else if (before.value + before.unlisted + noise < after.value)
		measure.change = CHANGE_HIGHER;
	return measure;
}

static struct rate problem_rate(const struct sampled_trace *trace, enum problem_kind kind)
{
	struct rate rate = rate_of(trace->problems[kind].ns, trace, 1);
	double unlisted_ns = trace->lost_ns.sum;

	if (trace->problems[kind].largest_ns)
		return rate;
	for (enum problem_kind other = 0; other < PROBLEM_COUNT; other++)
		unlisted_ns -= trace->problems[other].ns.sum;
	rate.unlisted =
		MIN(MAX(unlisted_ns, 0) / (double)trace->facts.duration_ns, LARGEST_UNLISTED_SHARE);
	return rate;
}

static int by_difference(const void *left, const void *right)
{
	const struct compared_problem *a = left, *b = right;

	return COMPARE(fabs(b->share.values[AFTER] - b->share.values[BEFORE]),
		       fabs(a->share.values[AFTER] - a->share.values[BEFORE]))
		       ?: COMPARE(a->kind, b->kind);
}

static void compare_problems(const struct sampled_trace *traces, struct comparison *result)
{
	for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
		const struct sampled_problem *before = &traces[BEFORE].problems[kind];
		const struct sampled_problem *after = &traces[AFTER].problems[kind];

		if (!before->largest_ns && !after->largest_ns)
			continue;
		result->problems[result->problem_count++] = (struct compared_problem){
			kind,
			compare_rates(problem_rate(&traces[BEFORE], kind),
				      problem_rate(&traces[AFTER], kind), NEGLIGIBLE_SHARE),
			{before->subject.length ? before->subject.data : NULL,
			 after->subject.length ? after->subject.data : NULL},
		};
	}
	qsort(result->problems, result->problem_count, sizeof(*result->problems), by_difference);
}

/* The percentile as it would be, had chance put so many deviations more episodes below it. */
static double shifted_percentile(const struct histogram *totals, int percent, int deviations)
{
	double count = (double)totals->count;
	double shift = deviations * (sqrt(percent * (100.0 - percent) / count) + 50 / count);

	return (double)histogram_percentile(totals, MIN(MAX(percent + shift, 0.001), 100));
}

static bool is_clearly_below(const struct histogram *a, const struct histogram *b, int percent)
{
	return shifted_percentile(a, percent, DEVIATIONS) <
	       shifted_percentile(b, percent, -DEVIATIONS) * (1 - RUN_MARGIN);
}

static struct measure compare_percentiles(const struct histogram *before,
					  const struct histogram *after, int percent)
{
	struct measure measure = {
		{before->count ? (double)histogram_percentile(before, percent) : -1,
		 after->count ? (double)histogram_percentile(after, percent) : -1},
		CHANGE_NOISE};

	if (MIN(before->count, after->count) < FEWEST_FOR_PERCENTILES)
		measure.change = CHANGE_UNJUDGED;
	else if (is_clearly_below(after, before, percent))
		measure.change = CHANGE_LOWER;
	else if (is_clearly_below(before, after, percent))
		measure.change = CHANGE_HIGHER;
	return measure;
}

static struct rate count_rate(const struct sampled_trace *trace, enum episode_kind kind)
{
	double count = (double)trace->totals[kind].count;

	return rate_of((struct lumps){count, count}, trace, NS_PER_S);
}

void compare_traces(const struct sampled_trace traces[SIDE_COUNT], struct comparison *result)
{
	const struct sampled_trace *before = &traces[BEFORE], *after = &traces[AFTER];

	*result = (struct comparison){
		.sides = {before->facts, after->facts},
		.lost_share = compare_rates(rate_of(before->lost_ns, before, 1),
					    rate_of(after->lost_ns, after, 1), NEGLIGIBLE_SHARE),
		.longest_ns = {{(double)before->longest_ns, (double)after->longest_ns},
			       CHANGE_UNJUDGED},
	};
	compare_problems(traces, result);
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		struct compared_kind *compared = &result->kinds[kind];

		compared->per_second =
			compare_rates(count_rate(before, kind), count_rate(after, kind), 0);
		for (size_t i = 0; i < COMPARED_PERCENTILES; i++)
			compared->percentile_ns[i] =
				compare_percentiles(&before->totals[kind], &after->totals[kind],
						    compared_percentiles[i]);
	}
}
