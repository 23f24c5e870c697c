/* What `diff` calls a change, on made-up runs; and the names that -p takes. */
#include "unit.h"

#include <math.h>

#include "analysis/compare.h"

#define TRIALS 200

static void name_subject(struct text *out, const struct jvm_info *jvm UNUSED,
			 const struct problem *problem)
{
	text_add(out, problem->subject);
}

static double exponential(uint64_t *seed, double mean)
{
	return -log((double)(next_random(seed) % 1000000 + 1) / 1000001) * mean;
}

/* Pauses come at random, five a second, and have random lengths. */
static void run(struct sampled_trace *trace, uint64_t *seed, int seconds, int64_t mean_ns)
{
	const struct jvm_info jvm = {.id = 1};
	struct problem problem = {.kind = PROBLEM_NO_POLL, .subject = "Ledger.checksum"};
	struct episode episode;

	sampled_trace_init(trace, name_subject);
	episode_init(&episode, &jvm, KIND_OF_PAUSES);
	episode.complete = true;
	for (int64_t now_ns = 0;
	     (now_ns += (int64_t)exponential(seed, 2e8)) < seconds * NS_PER_S;) {
		episode.total_ns = episode.lost_ns = (int64_t)exponential(seed, (double)mean_ns);
		trace->sink.episode(&trace->sink, &episode);
		problem.ns += episode.lost_ns;
		problem.longest_ns = MAX(problem.longest_ns, episode.lost_ns);
		problem.count++;
	}
	trace->sink.jvm_gone(
		&trace->sink,
		&(struct jvm_summary){
			.info = &jvm,
			.diagnosis = {.duration_ns = seconds * NS_PER_S,
				      .lost_ns = problem.ns,
				      .problems = &problem,
				      .problem_count = problem.ns > seconds * NS_PER_S / 100}});
}

struct verdicts {
	int lost, problem, median;
};

/* How often 20 s of the one and 120 s of the other give that change. */
static struct verdicts count_changes(int64_t before_ns, int64_t after_ns, enum change change)
{
	struct sampled_trace traces[SIDE_COUNT];
	struct verdicts counts = {0};
	struct comparison result;
	uint64_t seed = 11;

	for (int trial = 0; trial < TRIALS; trial++) {
		run(&traces[BEFORE], &seed, 20, before_ns);
		run(&traces[AFTER], &seed, 120, after_ns);
		compare_traces(traces, &result);
		counts.lost += result.lost_share.change == change;
		counts.problem += (result.problem_count ? result.problems->share.change
							: CHANGE_NOISE) == change;
		counts.median += result.kinds[KIND_OF_PAUSES].percentile_ns[0].change == change;
		sampled_trace_free(&traces[BEFORE]);
		sampled_trace_free(&traces[AFTER]);
	}
	return counts;
}

static void assert_nearly_always(struct verdicts counts)
{
	assert_in_range(counts.lost, TRIALS * 97 / 100, TRIALS);
	assert_in_range(counts.problem, TRIALS * 97 / 100, TRIALS);
	assert_in_range(counts.median, TRIALS * 97 / 100, TRIALS);
}

TEST(runs_of_one_program_and_two_lengths_are_alike)
{
	assert_nearly_always(count_changes(20 * NS_PER_MS, 20 * NS_PER_MS, CHANGE_NOISE));
}

TEST(a_problem_at_the_edge_of_being_listed_neither_comes_nor_goes)
{
	assert_nearly_always(count_changes(2 * NS_PER_MS, 2 * NS_PER_MS, CHANGE_NOISE));
}

TEST(pauses_a_third_as_long_are_a_change)
{
	assert_nearly_always(count_changes(30 * NS_PER_MS, 10 * NS_PER_MS, CHANGE_LOWER));
	assert_nearly_always(count_changes(10 * NS_PER_MS, 30 * NS_PER_MS, CHANGE_HIGHER));
}

TEST(a_jvm_answers_to_its_names_and_to_no_part_of_one)
{
	static const struct jvm_info jvm = {.main = "com.shop.Checkout",
					    .namespace = "shop",
					    .pod_name = "checkout-7d9-x2",
					    .container_name = "app"};
	static const char *const names[] = {"com.shop.Checkout", "Checkout", "checkout-7d9-x2",
					    "shop/checkout",	 "checkout", "app"};
	static const char *const others[] = {"out",  "Check",	       "check",
					     "shop", "other/checkout", "7d9"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_true(jvm_info_answers_to(&jvm, names[i]));
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_false(jvm_info_answers_to(&jvm, others[i]));
	assert_true(jvm_info_answers_to(&(struct jvm_info){.main = "/srv/app.jar"}, "app.jar"));
	assert_false(jvm_info_answers_to(&(struct jvm_info){.main = "/srv/app.jar"}, "jar"));
	assert_false(jvm_info_answers_to(&(struct jvm_info){0}, "app"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_of_one_program_and_two_lengths_are_alike),
		cmocka_unit_test(a_problem_at_the_edge_of_being_listed_neither_comes_nor_goes),
		cmocka_unit_test(pauses_a_third_as_long_are_a_change),
		cmocka_unit_test(a_jvm_answers_to_its_names_and_to_no_part_of_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
