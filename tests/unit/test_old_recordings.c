/* A recording of each released format must keep giving its results. Never record these again. */
#include <signal.h>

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

static int check_signal(struct sink *sink UNUSED, const struct summary *summary)
{
	const struct episode *slowest = summary_pauses(summary)->slowest.items[0];
	const struct sleep_reason *stop = &slowest->verdicts->sleep;

	assert_int_equal(summary_pauses(summary)->count, 294);
	assert_int_equal(slowest->total_ns, 152237673);
	assert_int_equal(stop->signal, SIGSTOP);
	assert_string_equal(stop->subject, "snapshotter");
	assert_int_equal(stop->pid, 31101);
	return 0;
}

static int check_handshakes(struct sink *sink UNUSED, const struct summary *summary)
{
	const struct kind_summary *handshakes = &summary->kinds[KIND_HANDSHAKE];

	assert_int_equal(summary_pauses(summary)->count, 0);
	assert_int_equal(handshakes->count, 40);
	assert_int_equal(handshakes->slowest.items[0]->total_ns, 48681520);
	assert_string_equal(handshakes->slowest.items[0]->verdicts->method, "Ledger.handle");
	return 0;
}

static void replay(const char *path, int (*check)(struct sink *, const struct summary *))
{
	struct sink view = {.wishes.slowest = 1, .end = check};
	struct analysis *analysis = analysis_new(&view);

	assert_int_equal(files_read(&path, 1, NULL, analysis_input(analysis)), 0);
	assert_int_equal(analysis_finish(analysis), 0);
	analysis_free(analysis);
}

TEST(format_1_still_names_the_loop)
{
	replay("tests/unit/recordings/format-1.stw", check_format_1);
}

TEST(format_1_still_names_the_sender_of_a_signal)
{
	replay("tests/unit/recordings/format-1-signal.stw", check_signal);
}

TEST(format_1_still_has_its_handshakes)
{
	replay("tests/unit/recordings/format-1-handshakes.stw", check_handshakes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(format_1_still_names_the_loop),
		cmocka_unit_test(format_1_still_names_the_sender_of_a_signal),
		cmocka_unit_test(format_1_still_has_its_handshakes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
