/* What is charged to what, and when a JVM may be called healthy. */
#include "unit.h"

#include <string.h>

#include "samples.h"
#include "scene.h"
#include "views/text/stat_view.h"
#include "views/text/trace_view.h"

#define MS(ms) ((int64_t)(ms)*1000)

static struct scene scene;

static void assert_near(int64_t ns, int64_t ms)
{
	assert_in_range(ns, (ms - 1) * NS_PER_MS, (ms + 1) * NS_PER_MS);
}

static const struct problem *expect_first(enum problem_kind kind, int64_t ms)
{
	const struct problem *first = scene.diagnosis.problems;

	assert_true(scene.diagnosis.problem_count);
	assert_string_equal(problems[first->kind].name, problems[kind].name);
	assert_near(first->ns, ms);
	return first;
}

static void await_worker(int64_t at, int64_t us)
{
	request(&scene, at, at);
	back_off(&scene, at + 10, at + us + 500, AWAITS(WORKER));
}

static void worker_arrives(int64_t at)
{
	block(&scene, at + 10, WORKER, true);
	conclude(&scene, at + 510, at + 600, at + 610);
}

static void worker_loops(int64_t at)
{
	scene_event(&scene, at + 10,
		    (struct event){EVENT_STATUS,
				   .status = {{.tid = WORKER, .cpu = 1}, .on_cpu = true}});
	sample(&scene, at + 1000, WORKER, "App.loop", FRAME_COMPILED);
}

static void pause_for_work(int64_t at, int64_t us)
{
	request(&scene, at, at);
	conclude(&scene, at + 10, at + us - 10, at + us);
}

TEST(every_row_of_the_tables_is_whole)
{
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		const struct cause_info *row = &causes[cause];

		assert_true(row->name && row->meaning && row->verb && row->object && row->joint);
		for (enum cause other = 0; other < cause; other++)
			assert_string_not_equal(row->name, causes[other].name);
	}
	for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
		assert_true(problems[kind].name && problems[kind].title);
		for (enum problem_kind other = 0; other < kind; other++)
			assert_string_not_equal(problems[kind].name, problems[other].name);
	}
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++) {
		assert_true(kinds[kind].name && kinds[kind].plural && kinds[kind].sorted_by);
		assert_int_equal(kinds[kind].stops_the_world, kind == KIND_OF_PAUSES);
	}
}

TEST(a_short_pause_is_no_problem)
{
	pause_for_work(0, MS(7));
	scene_finish(&scene, MS(10000));
	assert_int_equal(scene.diagnosis.state, HEALTH_GOOD);
	assert_near(scene.diagnosis.lost_ns, 7);
	assert_near(scene.diagnosis.longest_ns, 7);
}

TEST(one_long_wait_is_a_problem_however_long_the_trace)
{
	await_worker(0, MS(120));
	worker_loops(0);
	worker_arrives(MS(120));
	scene_finish(&scene, MS(3600000));
	assert_int_equal(scene.diagnosis.state, HEALTH_PROBLEM);
	assert_string_equal(expect_first(PROBLEM_NO_POLL, 120)->subject, "App.loop");
}

TEST(a_loop_owns_its_waits_for_a_cpu_after_it_first_ran)
{
	await_worker(0, MS(130));
	use_cpu(&scene, 0, MS(20), 1, HOG_PID, "batch-job");
	run(&scene, MS(20), WORKER, 1);
	sample(&scene, MS(25), WORKER, "App.loop", FRAME_COMPILED);
	preempt(&scene, MS(40), WORKER, 1);
	use_cpu(&scene, MS(40), MS(120), 1, HOG_PID, "batch-job");
	run(&scene, MS(120), WORKER, 1);
	worker_arrives(MS(130));

	const struct episode *pause = scene_finish(&scene, MS(1000));

	expect_first(PROBLEM_NO_POLL, 110);
	assert_int_equal(scene.diagnosis.problems[1].kind, PROBLEM_NEIGHBOUR);
	assert_near(scene.diagnosis.problems[1].ns, 20);
	for (size_t i = 0; i < pause->verdict_count; i++)
		assert_null(strstr(advice_of(&scene, &pause->verdicts[i]), "not at fault"));
}

static void wait_behind(int64_t first_ms, int64_t whole_ms)
{
	static const char *const names[] = {"cc1", "tar", "xz", "make"};
	int64_t each_us = MS(whole_ms - first_ms) / (int64_t)ARRAY_SIZE(names);

	await_worker(0, MS(whole_ms));
	use_cpu(&scene, 0, MS(first_ms), 1, HOG_PID, "dpkg-deb");
	for (int i = 0; i < (int)ARRAY_SIZE(names); i++)
		use_cpu(&scene, MS(first_ms) + i * each_us, MS(first_ms) + (i + 1) * each_us, 1,
			HOG_PID + 1 + i, names[i]);
	run(&scene, MS(whole_ms), WORKER, 1);
	worker_arrives(MS(whole_ms));
	scene_finish(&scene, MS(1000));
}

TEST(the_largest_of_many_neighbours_is_not_blamed)
{
	wait_behind(18, 89);
	assert_null(expect_first(PROBLEM_CPU_STARVED, 89)->subject);
	assert_int_equal(scene.diagnosis.problem_count, 1);
}

TEST(a_neighbour_is_charged_only_with_its_own_part)
{
	wait_behind(60, 89);
	assert_string_equal(expect_first(PROBLEM_NEIGHBOUR, 60)->subject, "dpkg-deb");
}

TEST(time_taken_by_the_hypervisor_is_a_problem_of_its_own)
{
	await_worker(0, MS(150));
	run(&scene, 10, WORKER, 1);
	scene_event(&scene, MS(150),
		    (struct event){EVENT_BLOCK, .block = {WORKER, true, KIND_SAFEPOINT}});
	scene_event(&scene, MS(150),
		    (struct event){EVENT_SWITCH_OUT, .switch_out = {.tid = WORKER,
								    .cpu = 1,
								    .sleep.kind = SLEEP_FUTEX,
								    .counters.stolen_us = MS(145),
								    .ran_ns = NS_UNKNOWN}});
	conclude(&scene, MS(150) + 510, MS(150) + 600, MS(150) + 610);
	scene_finish(&scene, MS(1000));
	expect_first(PROBLEM_STOLEN, 145);
}

/* Four CPUs, each throttled for 75 ms of every 100, sum to three times the span. */
TEST(throttling_counts_between_pauses_and_once_for_all_cpus)
{
	await_worker(0, MS(19));
	use_cpu(&scene, 0, MS(19), 1, HOG_PID, "batch-job");
	run(&scene, MS(19), WORKER, 1);
	worker_arrives(MS(19));
	scene.gone = (struct event_jvm_gone){.throttled_ns = 30 * NS_PER_S,
					     .throttled_periods = 100,
					     .periods = 100,
					     .quota_ns = 100 * NS_PER_MS,
					     .period_ns = 100 * NS_PER_MS,
					     .quota_cgroup = "/pod"};
	scene_finish(&scene, MS(10000));
	assert_string_equal(expect_first(PROBLEM_CPU_QUOTA, 7500)->subject, "/pod");
}

TEST(a_jvm_that_is_killed_in_a_slow_pause_is_stuck)
{
	await_worker(0, MS(800));
	worker_loops(0);
	scene.gone.exited = true;
	scene.gone.killed_ns = US(MS(800) + 600);
	scene.gone.killer = (struct sleep_reason){.subject = "kubelet", .signal = 9};
	scene_finish(&scene, MS(900));
	assert_int_equal(scene.diagnosis.state, HEALTH_STUCK);
	assert_true(scene.diagnosis.stuck->died);
	assert_near(scene.diagnosis.stuck->open_ns, 800);
	assert_string_equal(scene.diagnosis.stuck->verdicts->method, "App.loop");
}

TEST(lost_events_clear_nobody)
{
	pause_for_work(0, MS(1));
	scene_event(&scene, MS(5), (struct event){EVENT_LOSS, .loss.events = 3});
	scene_finish(&scene, MS(1000));
	assert_int_equal(scene.diagnosis.state, HEALTH_UNKNOWN);
}

static char *shown_by(struct printer *view, void (*play)(void))
{
	struct captured out;

	capture_open(&out);
	view->out = out.file;
	scene_free(&scene);
	scene_start_with_view(&scene, NULL, &view->sink);
	play();
	fclose(out.file);
	return out.text;
}

/* `stat` and `trace`, as text and as JSON, must all say the one thing. */
static void expect_in_every_view(void (*play)(void), const char *part)
{
	for (int json = 0; json < 2; json++) {
		struct printer stat, longer_stat;
		struct trace_view trace;
		struct printer *views[] = {&stat, &longer_stat, &trace.printer};

		stat_view_init(&stat, json, 5, RANK_BY_TOTAL);
		stat_view_init(&longer_stat, json, 7, RANK_BY_DELAY);
		trace_view_init(&trace, json, 0);
		for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
			char *text = shown_by(views[i], play);

			assert_contains(text, part);
			assert_null(strstr(text, "healthy"));
			free(text);
		}
	}
}

static void play_unconfirmed(void)
{
	scene.gone.unconfirmed = true;
	scene_finish(&scene, MS(1000));
}

TEST(unconfirmed_probes_clear_nobody)
{
	expect_in_every_view(play_unconfirmed, "cannot be cleared");
}

/* A trace that ends in order takes a last look at what is open. */
static void end_inside_pause(int64_t us)
{
	scene_event(&scene, us,
		    (struct event){EVENT_STILL_OPEN, .still_open.stamps.id = scene.serial});
	scene_finish(&scene, us);
}

static void play_cut_off(void)
{
	await_worker(0, MS(300));
	worker_loops(0);
	end_inside_pause(MS(301));
}

static void play_broken_off(void)
{
	await_worker(0, MS(300));
	scene_finish(&scene, MS(301));
}

TEST(a_trace_that_ends_inside_its_only_pause_gives_no_all_clear)
{
	expect_in_every_view(play_cut_off, "Code with no safepoint poll: App.loop");
	expect_in_every_view(play_broken_off, "Not explained");
}

static void play_six_pauses_and_one_cut_off(void)
{
	for (int i = 0; i < 6; i++)
		pause_for_work(MS(100 * i), MS(50));
	await_worker(MS(700), MS(11));
	worker_loops(MS(700));
	end_inside_pause(MS(712));
}

TEST(the_diagnosis_does_not_depend_on_how_many_are_listed)
{
	expect_in_every_view(play_six_pauses_and_one_cut_off, "lost 44% of 713 ms");
	expect_in_every_view(play_six_pauses_and_one_cut_off, "no safepoint poll: App.loop");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_of_the_tables_is_whole),
		SCENE_TEST(a_short_pause_is_no_problem),
		SCENE_TEST(one_long_wait_is_a_problem_however_long_the_trace),
		SCENE_TEST(a_loop_owns_its_waits_for_a_cpu_after_it_first_ran),
		SCENE_TEST(the_largest_of_many_neighbours_is_not_blamed),
		SCENE_TEST(a_neighbour_is_charged_only_with_its_own_part),
		SCENE_TEST(time_taken_by_the_hypervisor_is_a_problem_of_its_own),
		SCENE_TEST(throttling_counts_between_pauses_and_once_for_all_cpus),
		SCENE_TEST(a_jvm_that_is_killed_in_a_slow_pause_is_stuck),
		SCENE_TEST(lost_events_clear_nobody),
		SCENE_TEST(unconfirmed_probes_clear_nobody),
		SCENE_TEST(a_trace_that_ends_inside_its_only_pause_gives_no_all_clear),
		SCENE_TEST(the_diagnosis_does_not_depend_on_how_many_are_listed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
