/* A recording of each released format must keep giving its results. Never record these again. */
#include "analysis/analysis.h"
#include "cli/files.h"
#include "unit.h"

static int check_format_1(struct sink *sink UNUSED, const struct summary *summary)
{
	const struct episode *slowest;

	assert_int_equal(summary_pauses(summary)->count, 4);
	assert_int_equal(summary_pauses(summary)->incomplete, 1);
	assert_int_equal(summary->notes.count, 0);
	assert_int_equal(summary_pauses(summary)->slowest.count, 1);
	slowest = summary_pauses(summary)->slowest.items[0];
	assert_string_equal(slowest->jvm->main, "Ledger");
	assert_string_equal(slowest->operation, "FindDeadlocks");
	assert_int_equal(slowest->total_ns, 39990206); /* as in the JVM's log */
	assert_true(slowest->log_matched);
	assert_int_equal(slowest->verdicts[0].step.cause, CAUSE_RUNNING);
	assert_string_equal(slowest->verdicts[0].step.thread, "worker-3");
	assert_string_equal(slowest->verdicts[0].method, "Ledger.checksum");
	return 0;
}

TEST(format_1_still_names_the_loop)
{
	struct sink view = {.wishes.slowest = 1, .end = check_format_1};
	struct analysis *analysis = analysis_new(&view);

	assert_int_equal(files_read((const char *[]){"tests/unit/recordings/format-1.stw"}, 1, NULL,
				    analysis_input(analysis)),
			 0);
	assert_int_equal(analysis_finish(analysis), 0);
	analysis_free(analysis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(format_1_still_names_the_loop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
