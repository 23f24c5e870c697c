/* Advice that would crash a JVM, or keep it from starting, must never be given. */
#include "unit.h"

#include <string.h>

#include "views/words/advice.h"

static bool advises(const char *words, struct jvm_info jvm, struct verdict verdict)
{
	const struct episode episode = {
		.jvm = &jvm, .abnormal = true, .verdicts = &verdict, .verdict_count = 1};
	struct text advice = {0};

	verdict.has_evidence = true;
	verdict.quota = (struct quota){.quota_ns = 200, .period_ns = 100};
	words_advice(&advice, &episode, &verdict);

	bool found = strstr(text_str(&advice), words);

	text_free(&advice);
	return found;
}

TEST(loop_polls_are_not_advised_where_they_crash_the_jvm)
{
	const struct jvm_flag flag = {"UseCountedLoopSafepoints", 0};
	const struct frame frame = {.name = "App.loop", .kind = FRAME_COMPILED, .tier = 4};
	const struct verdict loop = {.step.cause = CAUSE_RUNNING, .stack = &frame, .depth = 1};
	struct jvm_info jvm = {.version = "8u92", .flags = &flag, .flag_count = 1};

	assert_false(advises(flag.name, jvm, loop));
	jvm.version = "8u472";
	assert_true(advises(flag.name, jvm, loop));
}

TEST(fewer_gc_workers_are_advised_only_if_one_was_throttled_and_with_what_that_needs)
{
	struct jvm_flag flags[] = {{"ParallelGCThreads", 16}, {"ConcGCThreads", 4}};
	const struct jvm_info jvm = {.flags = flags, .flag_count = ARRAY_SIZE(flags)};
	struct verdict throttled = {.step = {.phase = PHASE_AT, .cause = CAUSE_THROTTLED}};

	assert_false(advises("GCThreads", jvm, throttled));
	throttled.is_gc_worker = true;
	assert_true(advises("=2, with -XX:ConcGCThreads no higher.", jvm, throttled));
	flags[1].value = 2;
	assert_true(advises("-XX:ParallelGCThreads=2.", jvm, throttled));
}

TEST(touching_the_whole_heap_is_advised_only_if_it_fits)
{
	struct jvm_flag flag = {"AlwaysPreTouch", 0};
	const struct jvm_info jvm = {.flags = &flag, .flag_count = 1};
	const struct verdict reclaim = {.step.cause = CAUSE_RECLAIM};

	assert_true(advises("If the whole heap fits", jvm, reclaim));
	flag.value = 1;
	assert_false(advises(flag.name, jvm, reclaim));
}

TEST(a_heap_that_is_touched_as_it_grows_is_told_to_start_whole)
{
	struct jvm_flag flags[] = {
		{"AlwaysPreTouch", 1}, {"InitialHeapSize", 64}, {"MaxHeapSize", 512}};
	const struct jvm_info jvm = {.flags = flags, .flag_count = ARRAY_SIZE(flags)};
	const struct verdict fault = {.step = {.phase = PHASE_AT, .cause = CAUSE_PAGE_FAULT}};

	assert_true(advises("-Xms equal to -Xmx", jvm, fault));
	flags[1].value = flags[2].value;
	assert_false(advises("-Xms", jvm, fault));
}

TEST(graals_code_gets_none_of_c2s_flags)
{
	struct jvm_flag flags[] = {{"UseCountedLoopSafepoints", 0}, {"UseJVMCICompiler", 1}};
	const struct jvm_info jvm = {.flags = flags, .flag_count = ARRAY_SIZE(flags)};
	const struct frame frame = {.name = "App.loop", .kind = FRAME_COMPILED, .tier = 4};
	const struct verdict loop = {.step.cause = CAUSE_RUNNING, .stack = &frame, .depth = 1};

	assert_false(advises("-XX", jvm, loop));
	flags[1].value = 0;
	assert_true(advises("-XX", jvm, loop));
}

TEST(gc_workers_that_queue_behind_each_other_are_too_many)
{
	struct jvm_flag flag = {"ParallelGCThreads", 48};
	const struct jvm_info jvm = {.flags = &flag, .flag_count = 1};
	const struct run_queue queue = {.behind = BEHIND_OWN_THREADS, .allowed_count = 2};
	const struct verdict wait = {.step = {.phase = PHASE_AT, .cause = CAUSE_RUNQUEUE},
				     .is_gc_worker = true,
				     .queue = &queue};

	assert_true(advises("-XX:ParallelGCThreads=2", jvm, wait));
	flag.value = 2;
	assert_false(advises("GCThreads", jvm, wait));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loop_polls_are_not_advised_where_they_crash_the_jvm),
		cmocka_unit_test(
			fewer_gc_workers_are_advised_only_if_one_was_throttled_and_with_what_that_needs),
		cmocka_unit_test(touching_the_whole_heap_is_advised_only_if_it_fits),
		cmocka_unit_test(a_heap_that_is_touched_as_it_grows_is_told_to_start_whole),
		cmocka_unit_test(graals_code_gets_none_of_c2s_flags),
		cmocka_unit_test(gc_workers_that_queue_behind_each_other_are_too_many),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
