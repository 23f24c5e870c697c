/* Each kind of log gives the right figures. */
#include <stdio.h>
#include <unistd.h>

#include "log_results.h"
#include "unit.h"

#define PUBLIC_LOGS "../shared/logs/"

static struct log_results results;

static const struct episode *safepoint_at(size_t index)
{
	assert_true(index < results.safepoints.count);
	return results.safepoints.items[index];
}

static void assert_phases(size_t index, int64_t reach, int64_t cleanup, int64_t at, int64_t leave)
{
	const struct episode *safepoint = safepoint_at(index);
	int64_t path_ns = 0;

	assert_int_equal(safepoint->reach_ns, reach);
	assert_int_equal(safepoint->cleanup_ns, cleanup);
	assert_int_equal(safepoint->at_ns, at);
	assert_int_equal(safepoint->leave_ns, leave);
	assert_int_equal(safepoint->total_ns, MAX(reach, 0) + MAX(cleanup, 0) + at + MAX(leave, 0));
	for (size_t i = 0; i < safepoint->path.count; i++) {
		assert_int_equal(safepoint->path.steps[i].cause, CAUSE_UNEXPLAINED);
		path_ns += safepoint->path.steps[i].ns;
	}
	assert_int_equal(path_ns, safepoint->total_ns);
}

static const struct episode_thread *thread_of(size_t index, int32_t tid)
{
	const struct episode *safepoint = safepoint_at(index);

	for (size_t i = 0; i < safepoint->thread_count; i++) {
		if (safepoint->threads[i].tid == tid)
			return &safepoint->threads[i];
	}
	fail_msg("no thread %d", tid);
	return safepoint->threads;
}

TEST(fields_go_by_label)
{
	log_results_of(
		&results,
		"Safepoint \"A\", Time since last: 9 ns, Reaching safepoint: 1 ns, At safepoint: 20 ns, Total: 21 ns\n"
		"Safepoint \"B\", Time since last: 9 ns, Reaching safepoint: 1 ns, Cleanup: 300 ns, At safepoint: 20 ns, Total: 321 ns\n"
		"Safepoint \"C\", Time since last: 9 ns, Reaching safepoint: 1 ns, Cleanup: 300 ns, At safepoint: 20 ns, Leaving safepoint: 4000 ns, Total: 4321 ns\n"
		"Safepoint \"D d\", Time since last: 9 ns, Reaching safepoint: 12345678901 ns, At safepoint: 20 ns, Leaving safepoint: 4000 ns, Total: 12345682921 ns, Threads: 1 runnable, 9 total\n"
		"Safepoint \"E\", Time since last: 9 ns, Reaching safepoint: 1 ns, Some new phase: 5 ns, At safepoint: 20 ns, Total: 26 ns\n");
	assert_phases(0, 1, -1, 20, -1);
	assert_phases(1, 1, 300, 20, -1);
	assert_phases(2, 1, 300, 20, 4000);
	assert_phases(3, 12345678901, -1, 20, 4000);
	assert_phases(4, 1, -1, 25, -1);
	assert_string_equal(safepoint_at(3)->operation, "D d");
	assert_int_equal(safepoint_at(1)->verdicts[0].step.phase, PHASE_CLEANUP);
	assert_int_equal(safepoint_at(2)->verdicts[0].step.phase, PHASE_LEAVE);
	assert_int_equal(safepoint_at(3)->verdicts[0].step.phase, PHASE_REACH);
	assert_true(safepoint_at(3)->abnormal && !safepoint_at(2)->abnormal);
	assert_false(safepoint_at(0)->has_begin);
	assert_int_equal(results.duration_ns, NS_UNKNOWN);
	assert_int_equal(results.wall_ns, NS_UNKNOWN);
}

TEST(stopped_time_holds_the_time_to_stop)
{
	log_results_of(
		&results,
		"2020-03-01T01:00:00.500+0100: 7.500: Total time for which application threads were stopped: 0.5000001 seconds, Stopping threads took: 0.1000000 seconds\n"
		"2020-03-01T01:00:02.000+0100: 9,000: Total time for which application threads were stopped: 0,0020000 seconds\n"
		"8.000: [CMS-concurrent-mark: 0.1/0.1 secs]Total time for which application threads were stopped: 0.0000010 seconds\n"
		"Total time for which application threads were stopped: -0.0000010 seconds\n");
	assert_phases(0, 100000000, -1, 400000100, -1);
	assert_phases(1, -1, -1, 2000000, -1);
	assert_int_equal(results.wall_ns, 1583020800 * NS_PER_S - 100);
	assert_int_equal(safepoint_at(1)->begin_ns, 1998000100);
	assert_false(safepoint_at(2)->has_begin);
	assert_int_equal(results.count, 3);
	assert_int_equal(results.damaged, 1);
}

TEST(jdk11_names_the_operation_on_entering)
{
	log_results_of(
		&results,
		"[1.000s][info][safepoint] Entering safepoint region: RevokeBias\r\n"
		"[1.000s][info][safepoint] Leaving safepoint region\r\n"
		"[1.000s][info][safepoint] Total time for which application threads were stopped: 0.0000300 seconds, Stopping threads took: 0.0000100 seconds\r\n"
		"[1.500s][info][safepoint] Total time for which application threads were stopped: 0.0000300 seconds, Stopping threads took: 0.0000100 seconds\r\n"
		"[2.000s][info][safepoint] Entering safepoint region: G1CollectFull\r\n");
	assert_string_equal(safepoint_at(0)->operation, "RevokeBias");
	assert_null(safepoint_at(1)->operation);
	assert_string_equal(safepoint_at(2)->operation, "G1CollectFull");
	assert_false(safepoint_at(2)->complete);
	assert_int_equal(results.count, 2);
	assert_int_equal(results.incomplete, 1);
}

#define JDK8_ROW \
	"1.250: no vm operation                  [      12          1              1    ]      [    30     0    31     2     7    ]  1   \n"

TEST(statistics_rows_count_where_there_is_nothing_better)
{
	log_results_of(
		&results,
		"         vmop                    [threads: total initially_running wait_to_block]    [time: spin block sync cleanup vmop] page_trap_count\n" JDK8_ROW
		"   2,250: Deoptimize             [                12                 0             1 ][             0       0       1       0       3 ]               0\n");
	assert_phases(0, 31000000, 2000000, 7000000, -1);
	assert_phases(1, 1000000, 0, 3000000, -1);
	assert_string_equal(safepoint_at(0)->operation, "no vm operation");
	assert_string_equal(safepoint_at(1)->operation, "Deoptimize");
	assert_int_equal(safepoint_at(1)->begin_ns, NS_PER_S);

	log_results_of(
		&results,
		"[3.1s][info][safepoint,stats] ThreadDump   [             13               2 ][          600      40       8    648 ]   2\n"
		"[3.2s][info][safepoint,stats] ThreadDump   [             13               2 ][          600       8    608 ]   2\n");
	assert_phases(0, 600, 40, 8, -1);
	assert_phases(1, 600, -1, 8, -1);
}

TEST(a_pause_that_fills_its_column_is_not_lost)
{
	log_results_of(
		&results,
		"1.250: ParallelGCSystemGC               [      12          1              1    ]      [100200     0100201     2345678    ]  1   \n"
		"999.0: ParallelGCSystemGC               [      12          1              1    ]      [     0     0     0     01234567    ]  1   \n");
	assert_phases(0, 100201 * NS_PER_MS, 2 * NS_PER_MS, 345678 * NS_PER_MS, -1);
	assert_int_equal(results.damaged, 1);
}

TEST(a_safepoint_with_a_row_and_a_line_counts_once)
{
	const char *line =
		"1.291: Total time for which application threads were stopped: 0.0412000 seconds, Stopping threads took: 0.0315000 seconds\n";
	struct text sample = {0};

	text_addf(&sample, JDK8_ROW "%s" JDK8_ROW "%s", line, line);
	log_results_of(&results, sample.data);
	assert_int_equal(results.count, 2);
	assert_int_equal(results.total_ns, 82400000);
	assert_string_equal(safepoint_at(1)->operation, "no vm operation");

	/* The JVM prints its rows 300 at a time, unless told otherwise. */
	text_clear(&sample);
	text_addf(&sample, "%s%s" JDK8_ROW JDK8_ROW, line, line);
	log_results_of(&results, sample.data);
	assert_int_equal(results.count, 2);
	assert_int_equal(results.jvms.count, 1);
	text_free(&sample);
}

#define SLOW_SUMMARY \
	"Safepoint \"ThreadDump\", Time since last: 5 ns, Reaching safepoint: 9000000 ns, At safepoint: 900000 ns, Leaving safepoint: 100000 ns, Total: 10000000 ns"

TEST(jdk26_trace_gives_each_thread_its_times)
{
	log_results_of(
		&results,
		"[10000000ns] Safepoint synchronization initiated\n"
		"[10000100ns] Blocking threads from starting/exiting\n"
		"[10001000ns] Checking thread status\n"
		"[10001100ns] Thread 0x00007f0000000010 [71] is still running\n"
		"[10001200ns] Thread 0x00007f0000000020 [72] is still running\n"
		"[10001300ns] Thread 0x00007f0000000030 [73] is still running\n"
		"[10005000ns] Blocking thread 0x00007f0000000020 [72]\n"
		"[10090000ns] Checking thread status\n"
		"[10090100ns] Thread 0x00007f0000000010 [71] is still running\n"
		"[10090200ns] Thread 0x00007f0000000020 [72] is now blocked\n"
		"[10090300ns] Thread 0x00007f0000000030 [73] is now blocked\n"
		"[18400000ns] Polling page exception: thread = 0x00007f0000000010 [71], pc = 0x00007f00000abc00 (return), stub = 0x00007f0000000100\n"
		"[18500000ns] Blocking thread 0x00007f0000000010 [71] \n"
		"[18900000ns] Checking thread status\n"
		"[18900100ns] Thread 0x00007f0000000010 [71] is now blocked\n"
		"[19100000ns] Blocking thread 0x00007f0000000040 [74]\n"
		"[19900000ns] Disarming safepoint\n"
		"[19910000ns] Unblocking thread 0x00007f0000000020 [72]\n"
		"[20000000ns] " SLOW_SUMMARY ", Threads: 3 runnable, 9 total\n"
		"[20000900ns] Unblocking thread 0x00007f0000000040 [74]\n"
		"[21000000ns] Safepoint synchronization initiated\n"
		"[21900000ns] Unblocking thread 0x00007f0000000010 [71]\n");
	assert_int_equal(results.count, 1);
	assert_int_equal(results.incomplete, 1);
	assert_int_equal(safepoint_at(0)->log_passes, 3);
	assert_int_equal(safepoint_at(0)->verdicts[0].step.tid, 71);
	assert_string_equal(thread_of(0, 71)->poll_kind, "return");
	assert_int_equal(thread_of(0, 71)->poll_pc, 0x7f00000abc00);
	assert_int_equal(thread_of(0, 71)->ns[METRIC_ARRIVE], 8500000);
	assert_int_equal(thread_of(0, 71)->ns[METRIC_RESUME], 2000000);
	assert_int_equal(thread_of(0, 71)->ns[METRIC_STOPPED], 3400000);
	assert_int_equal(thread_of(0, 71)->ns[METRIC_RUNQUEUE], NS_UNKNOWN);
	assert_int_equal(thread_of(0, 72)->ns[METRIC_RESUME], 10000);
	assert_true(thread_of(0, 73)->waited_for);
	assert_int_equal(thread_of(0, 73)->ns[METRIC_RESUME], NS_UNKNOWN);
	assert_false(thread_of(0, 74)->waited_for);
	assert_int_equal(safepoint_at(0)->timeline->lane_count, 5);
	assert_int_equal(safepoint_at(0)->timeline->starts_ns[PHASE_AT], 9000000);
}

TEST(no_thread_is_blamed_for_a_late_vm_thread)
{
	log_results_of(&results, "[10000000ns] Safepoint synchronization initiated\n"
				 "[10001000ns] Checking thread status\n"
				 "[10001100ns] Thread 0x00007f0000000010 [71] is still running\n"
				 "[10050000ns] Blocking thread 0x00007f0000000010 [71]\n"
				 "[18900000ns] Checking thread status\n"
				 "[18900100ns] Thread 0x00007f0000000010 [71] is now blocked\n"
				 "[20000000ns] " SLOW_SUMMARY "\n");
	assert_int_equal(safepoint_at(0)->verdicts[0].step.tid, 0);
	assert_int_equal(safepoint_at(0)->verdicts[0].lateness, LATE_VM_THREAD);
}

#define RUNNING(tid) \
	"Thread: 0x00007f0000000010  [0x" tid "] State: _running _at_poll_safepoint 0\n"

TEST(older_trace_logs_name_threads_in_hex)
{
	const char *start =
		"[0.010s] Safepoint synchronization initiated using futex wait barrier. (9 threads)\n"
		"[0.010s] " RUNNING("1a2b") "[0.010s]    JavaThread state: _thread_in_Java\n"
					    "[0.010s] " RUNNING(" c") "[0.018s] " RUNNING("1a2b");
	struct text sample = {0};

	text_addf(&sample, "%s[0.020s] " SLOW_SUMMARY "\n", start);
	log_results_of(&results, sample.data);
	assert_int_equal(safepoint_at(0)->path.steps[0].tid, 0x1a2b);
	assert_true(thread_of(0, 12)->waited_for);
	assert_int_equal(thread_of(0, 12)->ns[METRIC_ARRIVE], NS_UNKNOWN);
	assert_non_null(strstr(text_str(&results.notes), "uptimenanos"));

	/* Both were running at the last pass: either may have been last. */
	text_clear(&sample);
	text_addf(&sample, "%s[0.018s] " RUNNING(" c") "[0.020s] " SLOW_SUMMARY "\n", start);
	log_results_of(&results, sample.data);
	assert_int_equal(safepoint_at(0)->path.steps[0].tid, 0);
	text_free(&sample);
}

TEST(dropped_lines_do_not_merge_two_safepoints)
{
	log_results_of(
		&results,
		"[1.000s] Safepoint synchronization initiated using futex wait barrier. (9 threads)\n"
		"[1.009s] " RUNNING(
			"1a2b") "[1.900s][warning][  ]     57 messages dropped due to async logging\n"
				"[2.000s] " SLOW_SUMMARY "\n");
	assert_int_equal(results.count, 1);
	assert_int_equal(safepoint_at(0)->thread_count, 0);
	assert_non_null(strstr(text_str(&results.notes), "dropped 57 log messages"));
}

TEST(handshakes_are_not_safepoints)
{
	log_results_of(
		&results,
		"[1.0s] Handshake \"Shenandoah Flush SATB\", Targeted threads: 12, Executed by requesting thread: 10, Total completion time: 4000000 ns, more\n"
		"[2.0s] " SLOW_SUMMARY "\n");
	assert_int_equal(results.count, 1);
	assert_true(safepoint_at(0)->kind == KIND_HANDSHAKE);
	assert_string_equal(safepoint_at(0)->operation, "Shenandoah Flush SATB");
	assert_int_equal(safepoint_at(0)->total_ns, 4000000);
}

TEST(the_last_linking_block_is_a_finding)
{
	log_results_of(&results,
		       "[0.1s][info][perf,class,link]   clinit:               12ms / 284 events\n"
		       "[0.9s][info][perf,class,link]   clinit:               45ms / 633 events\n"
		       "[0.9s][info][perf,class,link]     invokedynamic:   17ms / 12 events\n"
		       "app:   retries: 3ms / 2 events\n");
	assert_int_equal(results.findings.count, 1);
	assert_string_equal(results.findings.items[0]->kind, "class-loading");
	assert_int_equal(figure_value(results.findings.items[0], "clinit_ns"), 45 * NS_PER_MS);
	assert_int_equal(figure_value(results.findings.items[0], "invokedynamic_count"), 12);
	assert_non_null(strstr(text_str(&results.notes), "no pauses"));
}

TEST(openj9_pauses_hold_the_response_time)
{
	log_results_of(
		&results,
		"ent>\n<exclusive-end id=\"7\" timestamp=\"2024-01-01T00:00:00.000\" durationms=\"5.000\" />\n"
		"<exclusive-start id=\"8\" timestamp=\"2024-01-01T00:00:01.030\" intervalms=\"1.0\">\n"
		"  <response-info timems=\"30.000\" idlems=\"1.0\" threads=\"2\" lastid=\"01\" lastname=\"a &lt;b&gt; &#x41; &amp; Safepoint &quot;\" />\n"
		"</exclusive-start>\n"
		"Exception in thread <main> at A.<init>\n"
		"<gc-start id=\"9\" type=\"global\" timestamp=\"2024-01-01T00:00:01.030\">\n"
		"<gc-op id=\"10\" type=\"classunload\" timems=\"8.500\" timestamp=\"2024-01-01T00:00:01.040\">\n"
		"  <classunload-info classloadercandidates=\"90\" classloadersunloaded=\"4\" classesunloaded=\"6\" quiescems=\"0.500\" setupms=\"5.000\" scanms=\"2.000\" postms=\"1.000\" />\n"
		"<exclusive-end id=\"11\" timestamp=\"2024-01-01T00:00:01.040\" durationms=\"10.000\" />\n"
		"<exclusive-start id=\"12\" timestamp=\"2024-01-01T00:00:02.000\">\n  <response-info timems=\"1");
	assert_int_equal(results.count, 1);
	assert_int_equal(results.incomplete, 2);
	assert_int_equal(results.damaged, 1);
	assert_phases(1, 30000000, -1, 10000000, -1);
	assert_int_equal(safepoint_at(1)->begin_ns, NS_PER_S);
	assert_string_equal(safepoint_at(1)->operation, "global");
	assert_string_equal(safepoint_at(1)->verdicts[0].step.thread, "a <b> A & Safepoint \"");
	assert_int_equal(results.findings.count, 1);
	assert_int_equal(figure_value(results.findings.items[0], "class_ns"), 8500000);
	assert_int_equal(figure_value(results.findings.items[0], "other_ns"), 31500000);
	assert_int_equal(figure_value(results.findings.items[0], "setup_ns"), 5000000);
	assert_int_equal(figure_value(results.findings.items[0], "loaders"), 4);
}

TEST(a_release_without_a_response_is_incomplete)
{
	log_results_of(&results,
		       "Entering safepoint region: Op\n<exclusive-end durationms=\"1.000\" />\n");
	assert_int_equal(results.count, 0);
	assert_int_equal(results.incomplete, 1);
}

static void read_public_log(const char *name)
{
	char *path = xasprintf(PUBLIC_LOGS "%s", name);

	log_results_of_files(&results, (const char *[]){path}, 1);
	free(path);
	assert_string_equal(results.errors, "");
}

TEST(public_logs_give_their_expected_figures)
{
	FILE *table = fopen(PUBLIC_LOGS "expected.tsv", "r");
	char row[2048], actual[256];
	int files = 0;

	if (!table)
		skip();
	while (table && fgets(row, sizeof(row), table)) {
		char *name = strndup(row, strcspn(row, "\t"));

		if (files++) {
			read_public_log(name);

			char *reach = results.reach_ns < 0
					      ? xstrdup("-")
					      : xasprintf("%ld", (long)results.reach_ns);

			row[snprintf(actual, sizeof(actual), "%s\t%ld\t%ld\t%s\t", name,
				     (long)(results.count - results.gc_only),
				     (long)(results.total_ns - results.gc_only_ns), reach)] = '\0';
			assert_string_equal(actual, row);
			assert_int_equal(results.jvms.count, 1);
			assert_int_equal(results.damaged, strstr(name, "cut-at") ? 1 : 0);
			free(reach);
		}
		free(name);
	}
	assert_true(files > 1);
	fclose(table);
}

TEST(public_logs_give_their_threads_and_findings)
{
	if (access(PUBLIC_LOGS, R_OK))
		skip();
	read_public_log("jdk26-trace-published.log");
	assert_int_equal(safepoint_at(0)->thread_count, 5);
	for (size_t i = 0; i < 5; i++)
		assert_true(safepoint_at(0)->threads[i].waited_for);
	assert_int_equal(safepoint_at(0)->path.steps[0].tid, 907806);
	assert_int_equal(thread_of(0, 907806)->ns[METRIC_ARRIVE], 60876);
	assert_int_equal(thread_of(0, 907806)->ns[METRIC_RESUME], 12043);

	read_public_log("openj9-8-liberty-2023.xml");
	assert_int_equal(figure_value(results.findings.items[0], "class_ns"), 39207000);
	assert_int_equal(figure_value(results.findings.items[0], "loaders"), 139);
	read_public_log("j9-r28-concurrent-collection.xml");
	assert_int_equal(figure_value(results.findings.items[0], "class_ns"), 275000);
	read_public_log("j9-r27-full-header.xml");
	assert_int_equal(results.findings.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_go_by_label),
		cmocka_unit_test(stopped_time_holds_the_time_to_stop),
		cmocka_unit_test(jdk11_names_the_operation_on_entering),
		cmocka_unit_test(statistics_rows_count_where_there_is_nothing_better),
		cmocka_unit_test(a_pause_that_fills_its_column_is_not_lost),
		cmocka_unit_test(a_safepoint_with_a_row_and_a_line_counts_once),
		cmocka_unit_test(jdk26_trace_gives_each_thread_its_times),
		cmocka_unit_test(no_thread_is_blamed_for_a_late_vm_thread),
		cmocka_unit_test(older_trace_logs_name_threads_in_hex),
		cmocka_unit_test(dropped_lines_do_not_merge_two_safepoints),
		cmocka_unit_test(handshakes_are_not_safepoints),
		cmocka_unit_test(the_last_linking_block_is_a_finding),
		cmocka_unit_test(openj9_pauses_hold_the_response_time),
		cmocka_unit_test(a_release_without_a_response_is_incomplete),
		cmocka_unit_test(public_logs_give_their_expected_figures),
		cmocka_unit_test(public_logs_give_their_threads_and_findings),
	};

	return cmocka_run_group_tests_name("log formats", tests, NULL, NULL);
}
