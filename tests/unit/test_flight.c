/* What the flight recorder keeps of made-up nights. */
#include "unit.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "night_folder.h"

static int64_t folder_bytes(void)
{
	int64_t bytes;
	segment_list segments = list_segments(&bytes);

	vec_free(&segments);
	return bytes;
}

TEST(thinning_changes_no_diagnosis_and_no_slow_episode)
{
	struct outcome whole, thinned;
	struct night night = {.listeners[1] = listen_for(&whole), .seed = 7};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);

	night_storm(&night, 20000, 1000);
	stop_recorder(&night, recorder);
	analysis_finish(whole.analysis);
	assert_int_equal(read_part(&thinned, FOLDER, NULL, NULL), 0);

	assert_in_range(folder_bytes(), 1, 20000);
	assert_in_range(whole.blamed, 10, 40);
	assert_int_equal(thinned.blamed, whole.blamed);
	assert_int_equal(thinned.slow_digest, whole.slow_digest);
	assert_int_equal(summary_pauses(&thinned.summary)->count, 20000);
	assert_int_equal(summary_pauses(&thinned.summary)->incomplete, 0);
	assert_int_equal(thinned.summary.full_collections, whole.summary.full_collections);
	assert_in_range(thinned.p50_ns, whole.p50_ns * 7 / 8, whole.p50_ns * 9 / 8);
	assert_int_equal(thinned.diagnosis.lost_ns, whole.diagnosis.lost_ns);
	assert_int_equal(thinned.diagnosis.problem_count, whole.diagnosis.problem_count);
	assert_true(whole.diagnosis.problem_count >= 3);
	for (size_t i = 0; i < whole.diagnosis.problem_count; i++) {
		const struct problem *a = &whole.diagnosis.problems[i];
		const struct problem *b = &thinned.diagnosis.problems[i];

		assert_true(a->kind == b->kind && same_text(a->subject, b->subject));
		assert_in_range(b->ns, a->ns - a->ns / 1000, a->ns + a->ns / 1000);
	}
	analysis_free(whole.analysis);
	analysis_free(thinned.analysis);
}

TEST(it_keeps_to_its_bound_over_restarts_and_each_segment_opens_alone)
{
	static const char *const others[] = {FOLDER "/notes.txt", FOLDER "/whystw-incident.stw",
					     FOLDER "/whystw-20200101T000000.000000Z.stw"};
	struct night night = {.seed = 3};
	struct outcome outcome;
	int64_t bytes, blamed = 0;

	for (int run = 0; run < 3; run++) {
		struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);

		for (size_t i = 0; !run && i < ARRAY_SIZE(others); i++)
			put_file(others[i], i == 1 ? "\x89whystw" : "somebody's own");
		for (int round = 0; round < 120; round++) {
			night_storm(&night, 100, 1);
			night_wait(&night, NS_PER_S);
			assert_true(folder_bytes() <= FLIGHT_LEAST_BYTES);
		}
		stop_recorder(&night, recorder);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_int_equal(access(others[i], F_OK), 0);

	segment_list segments = list_segments(&bytes);

	assert_true(bytes > FLIGHT_LEAST_BYTES * 3 / 4 && segments.items->wall_ns > WALL_NS);
	vec_each(segment, &segments) {
		char path[64];

		snprintf(path, sizeof(path), FOLDER "/%s", segment->name);
		assert_int_equal(read_part(&outcome, path, NULL, NULL), 0);
		assert_int_equal(outcome.blamed, outcome.slow);
		blamed += outcome.blamed;
		analysis_free(outcome.analysis);
	}
	assert_int_equal(read_part(&outcome, FOLDER, NULL, NULL), 0);
	assert_true(blamed > 1000 && outcome.blamed == blamed);
	analysis_free(outcome.analysis);
	vec_free(&segments);
}

TEST(a_wait_for_an_ordinary_pause_does_not_become_a_stall)
{
	struct outcome whole, thinned;
	struct night night = {.listeners[1] = listen_for(&whole), .seed = 7};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
	struct collection young = no_collection;

	young.kind = COLLECTION_YOUNG;
	night_tell(&night, (struct event){EVENT_STALLS_WATCHED, .stalls_watched = {NS_PER_MS}});
	for (int i = 0; i < 10; i++) {
		struct event_waited wait = {.tid = REQUESTER,
					    .kind = STALL_ALLOCATION,
					    .heap_wait = HEAP_WAIT_COLLECTION,
					    .lock = LOCK_OF_VM,
					    .begin_ns = BOOT_NS + night.now_ns,
					    .sleep.kind = SLEEP_FUTEX};
		struct event_held hold = {
			.tid = REQUESTER + 1, .lock = LOCK_OF_VM, .begin_ns = wait.begin_ns};

		night_pause(&night, 0, &young);
		/* Only the last goes on waiting. */
		night_wait(&night, i == 9 ? 20 * NS_PER_MS : 0);
		wait.end_ns = BOOT_NS + night.now_ns;
		night_tell(&night, (struct event){EVENT_HELD, .held = hold});
		night_tell(&night, (struct event){EVENT_WAITED, .waited = wait});
		night_tell(&night, (struct event){EVENT_WINDOW, .window = {false}});
		night_wait(&night, 3 * NS_PER_S);
	}
	stop_recorder(&night, recorder);
	analysis_finish(whole.analysis);
	assert_int_equal(read_part(&thinned, FOLDER, NULL, NULL), 0);
	assert_int_equal(whole.summary.kinds[KIND_STALL].count, 1);
	assert_int_equal(thinned.summary.kinds[KIND_STALL].count, 1);
	assert_int_equal(thinned.diagnosis.lost_ns, whole.diagnosis.lost_ns);
	analysis_free(whole.analysis);
	analysis_free(thinned.analysis);
}

TEST(a_stall_keeps_the_neighbour_that_was_told_of_for_a_switch)
{
	struct outcome thinned;
	struct night night = {.seed = 7};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
	struct event_waited wait = {
		.tid = WORKER, .kind = STALL_HOST, .begin_ns = BOOT_NS, .cpu = 1};

	night_tell(&night, (struct event){EVENT_STALLS_WATCHED, .stalls_watched = {NS_PER_MS}});
	night_wait(&night, NS_PER_S + TICK_NS / 2);
	night_tell(&night, (struct event){EVENT_WINDOW, .window = {true}});
	night_tell(&night,
		   (struct event){EVENT_CPU_USE, .cpu_use = {1, 7, 7, BOOT_NS, .name = HOG}});
	night_tell(&night, (struct event){EVENT_SWITCH_IN, .switch_in = {.tid = WORKER, .cpu = 1}});
	night_tell(&night, (struct event){EVENT_WINDOW, .window = {false}});
	wait.queued_ns = night.now_ns;
	wait.end_ns = BOOT_NS + night.now_ns;
	night_tell(&night, (struct event){EVENT_WAITED, .waited = wait});
	night_wait(&night, NS_PER_S);
	stop_recorder(&night, recorder);
	assert_int_equal(read_part(&thinned, FOLDER, NULL, NULL), 0);
	assert_int_equal(thinned.blamed, 1);
	analysis_free(thinned.analysis);
}

TEST(a_write_that_fails_loses_only_the_time_in_which_it_does)
{
	struct night night = {.seed = 9};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES), *second;
	struct outcome outcome;
	struct rlimit limit;

	assert_true(flight_recorder_open(FOLDER, FLIGHT_LEAST_BYTES, &second) < 0);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &limit);
	for (int part = 0; part < 3; part++) {
		setrlimit(RLIMIT_FSIZE,
			  &(struct rlimit){part == 1 ? 0 : limit.rlim_cur, limit.rlim_max});
		night_wait(&night, 5 * NS_PER_S);
		night_storm(&night, 10, 1);
		night_wait(&night, 5 * NS_PER_S);
	}
	stop_recorder(&night, recorder);
	assert_int_equal(read_part(&outcome, FOLDER, NULL, NULL), 0);
	assert_int_equal(outcome.blamed, 20);
	assert_in_range(outcome.diagnosis.duration_ns, 10 * NS_PER_S, 21 * NS_PER_S);
	analysis_free(outcome.analysis);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(thinning_changes_no_diagnosis_and_no_slow_episode,
					  remove_folder),
		cmocka_unit_test_teardown(
			it_keeps_to_its_bound_over_restarts_and_each_segment_opens_alone,
			remove_folder),
		cmocka_unit_test_teardown(a_wait_for_an_ordinary_pause_does_not_become_a_stall,
					  remove_folder),
		cmocka_unit_test_teardown(a_stall_keeps_the_neighbour_that_was_told_of_for_a_switch,
					  remove_folder),
		cmocka_unit_test_teardown(a_write_that_fails_loses_only_the_time_in_which_it_does,
					  remove_folder),
	};

	return cmocka_run_group_tests(tests, enter_scratch_directory, remove_scratch_directory);
}
