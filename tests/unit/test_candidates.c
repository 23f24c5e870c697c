#include "unit.h"

#include "capture/candidates.h"

#define ROUND_NS (50 * NS_PER_MS)

static struct process {
	enum trial trial;
	int64_t until_ns; /* from then on it can be traced */
	int64_t traced_ns;
	int attempts, notes;
} process;
static int64_t now_ns;

static enum trial attempt(struct candidates *candidates UNUSED, pid_t pid UNUSED)
{
	process.attempts++;
	if (now_ns < process.until_ns)
		return process.trial;
	assert_int_equal(process.traced_ns, 0);
	process.traced_ns = now_ns;
	return TRIAL_SETTLED;
}

static void is_late(struct candidates *candidates UNUSED, pid_t pid UNUSED)
{
	process.notes++;
}

static void run_for_an_hour(enum trial trial, int64_t until_ns)
{
	struct candidates candidates = {.attempt = attempt, .is_late = is_late};

	process = (struct process){.trial = trial, .until_ns = until_ns};
	candidates_add(&candidates, 1, 0);
	for (now_ns = 0; now_ns < 3600 * NS_PER_S; now_ns += ROUND_NS)
		candidates_try(&candidates, now_ns);
	candidates_free(&candidates);
}

TEST(a_jvm_is_traced_however_long_it_takes_to_start)
{
	run_for_an_hour(TRIAL_STARTING, NS_PER_S);
	assert_true(process.traced_ns == NS_PER_S && !process.notes);
	run_for_an_hour(TRIAL_STARTING, 600 * NS_PER_S);
	assert_in_range(process.traced_ns, 600 * NS_PER_S, 600 * NS_PER_S + 250 * NS_PER_MS);
	assert_int_equal(process.notes, 1);
}

TEST(another_program_is_given_up)
{
	run_for_an_hour(TRIAL_NO_JVM_YET, 60 * NS_PER_S);
	assert_true(!process.traced_ns && !process.notes);
}

TEST(a_failure_that_may_pass_is_tried_again_ever_more_rarely)
{
	run_for_an_hour(TRIAL_FAILED_FOR_NOW, 1);
	assert_int_equal(process.traced_ns, 250 * NS_PER_MS);
	run_for_an_hour(TRIAL_FAILED_FOR_NOW, 1800 * NS_PER_S);
	assert_in_range(process.traced_ns, 1800 * NS_PER_S, 2100 * NS_PER_S);
	assert_in_range(process.attempts, 2, 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_jvm_is_traced_however_long_it_takes_to_start),
		cmocka_unit_test(another_program_is_given_up),
		cmocka_unit_test(a_failure_that_may_pass_is_tried_again_ever_more_rarely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
