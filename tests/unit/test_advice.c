/* Advice that would crash a JVM, or keep it from starting, must never be given. */
#include "unit.h"

#include <string.h>

#include "analysis/advice.h"

enum {
	VM_THREAD = 1,
	OTHER_THREAD
};

static bool advises(const char *words, struct jvm_info jvm, struct verdict verdict)
{
	const struct event_throttle two_cpus = {.quota_ns = 200, .period_ns = 100};
	struct arena arena = {0};
	const char *advice = advice_for(&(struct inquiry){
		.evidence = &(struct evidence){.jvm = &jvm},
		.episode = &(struct open_episode){.tid = VM_THREAD},
		.arena = &arena,
		.verdict = &verdict,
		.longest = &(struct piece){.throttle = &two_cpus},
	});
	bool found = strstr(advice, words);

	arena_free(&arena);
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
	struct verdict throttled = {
		.step = {.phase = PHASE_AT, .cause = CAUSE_THROTTLED, .tid = VM_THREAD}};

	assert_false(advises("GCThreads", jvm, throttled));
	throttled.step.tid = OTHER_THREAD;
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loop_polls_are_not_advised_where_they_crash_the_jvm),
		cmocka_unit_test(
			fewer_gc_workers_are_advised_only_if_one_was_throttled_and_with_what_that_needs),
		cmocka_unit_test(touching_the_whole_heap_is_advised_only_if_it_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
