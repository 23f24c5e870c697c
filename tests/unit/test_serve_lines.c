#include "samples.h"
#include "serve/lines.h"
#include "unit.h"

#define MINUTES 40
#define PAUSES_A_SECOND 20

static struct serve_lines lines;
static struct captured output;
static struct arena arena;
static struct sink *const sink = &lines.printer.sink;

static void start(bool json)
{
	capture_open(&output);
	serve_lines_init(&lines, json, NS_UNKNOWN);
	lines.printer.out = output.file;
	sample_start(sink);
}

static size_t printed(void)
{
	fflush(output.file);
	return count_occurrences(output.text, "\n");
}

static void finish(void)
{
	sink->jvm_gone(sink, &(struct jvm_summary){&sample_jvm, .diagnosis.jvm = &sample_jvm});
	capture_end(&output, sink, &(struct summary){0});
	arena_free(&arena);
}

static void pause_for(int64_t total_ns, int64_t lost_ns, const char *subject)
{
	struct episode *pause = sample_safepoint(&arena, lines.printer.now_ns, total_ns,
						 CAUSE_RUNNING, HOSTILE_NAME, 1);

	pause->held_ns = pause->lost_ns = pause->longest_ns = lost_ns;
	((struct verdict *)pause->verdicts)->subject = subject;
	sink->episode(sink, pause);
	arena_reset(&arena);
}

static int64_t pauses_told(void)
{
	int64_t count = (int64_t)count_occurrences(output.text, "\n");

	for (const char *at = output.text; (at = strstr(at, "[the worst of ")); at++)
		count += strtol(at + strlen("[the worst of "), NULL, 10) - 1;
	return count;
}

TEST(a_pause_in_which_threads_ran_gets_no_line)
{
	start(false);
	pause_for(710 * NS_PER_MS, NS_PER_MS, "loop");
	finish();
	assert_string_equal(output.text, "");
	free(output.text);
}

TEST(a_steady_fault_takes_ever_fewer_lines_and_a_worse_one_is_told_at_once)
{
	start(true);
	for (int second = 0; second < MINUTES * 60; second++) {
		sink->tick(sink, second * NS_PER_S, NULL);
		pause_for(150 * NS_PER_MS, 150 * NS_PER_MS, "loop");
	}
	/* The header, the JVM, and minutes 0, 1, 3, 7, 15 and 31. */
	assert_int_equal(printed(), 2 + 6);
	assert_contains(output.text, "\"repeats\":960,");
	pause_for(NS_PER_S, NS_PER_S, "loop");
	assert_int_equal(printed(), 2 + 7);
	finish();
	free(output.text);
}

TEST(no_jvm_gets_over_60_lines_a_minute_and_every_pause_is_counted)
{
	size_t so_far[MINUTES * 60], most = 0;
	unsigned seed = 1;
	char subject[16];

	start(false);
	for (size_t second = 0; second < ARRAY_SIZE(so_far); second++) {
		sink->tick(sink, (int64_t)second * NS_PER_S, NULL);
		for (int i = 0; i < PAUSES_A_SECOND; i++) {
			/* Ever new stories, and old ones that keep getting worse. */
			int64_t ns = 100 * NS_PER_MS << rand_r(&seed) % (1 + second / 80);

			snprintf(subject, sizeof(subject), "m%zu",
				 rand_r(&seed) % 30 + second / 100);
			pause_for(ns, ns, subject);
		}
		so_far[second] = printed();
		most = MAX(most, so_far[second] - (second > 60 ? so_far[second - 61] : 0));
	}
	finish();
	most += count_occurrences(output.text, "\n") - so_far[ARRAY_SIZE(so_far) - 1];
	assert_in_range(most, 20, 60);
	assert_int_equal(pauses_told(), ARRAY_SIZE(so_far) * PAUSES_A_SECOND);
	assert_int_equal(count_occurrences(output.text, "Z Shop (pid 42): "),
			 count_occurrences(output.text, "\n"));
	free(output.text);
}

TEST(what_waits_at_the_end_comes_in_the_order_of_its_times)
{
	static const char *const subjects[] = {"first", "second", "second", "first"};

	start(false);
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		sink->tick(sink, (int64_t)i * NS_PER_S, NULL);
		pause_for(150 * NS_PER_MS, 150 * NS_PER_MS, subjects[i]);
	}
	finish();
	assert_int_equal(count_occurrences(output.text, "\n"), ARRAY_SIZE(subjects));
	for (const char *line = output.text, *next; *(next = strchr(line, '\n') + 1); line = next)
		assert_true(strcmp(line, next) < 0);
	free(output.text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pause_in_which_threads_ran_gets_no_line),
		cmocka_unit_test(
			a_steady_fault_takes_ever_fewer_lines_and_a_worse_one_is_told_at_once),
		cmocka_unit_test(what_waits_at_the_end_comes_in_the_order_of_its_times),
		cmocka_unit_test(no_jvm_gets_over_60_lines_a_minute_and_every_pause_is_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
