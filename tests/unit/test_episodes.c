/* Safepoints that are cut off, lost or stuck; phases as each log has them; events in any order. */
#include "unit.h"

#include <string.h>

#include "scene.h"

TEST(fields_follow_the_jvms_own_log_and_the_path_the_true_phases)
{
	const struct {
		struct jvm_info info;
		int64_t reach, cleanup, at;
	} cases[] = {
		{{.logs_cleanup = true}, 10, 20, 970},
		{{.cleanup_in_reach = true}, 30, -1, 970},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const int64_t origin = 1000 * NS_PER_S;
		struct scene scene;

		scene_start(&scene, &cases[i].info);
		request(&scene, 0, 0);
		scene_event(&scene, 900,
			    (struct event){EVENT_WAKE, .wake = {.tid = WORKER,
								.waker_tid = VM,
								.stage = STAGE_RELEASED}});
		scene_event(&scene, 1000,
			    (struct event){EVENT_END, .end = {.id = 1,
							      .operation = "Op",
							      origin,
							      origin + US(10),
							      origin + US(30),
							      0,
							      origin + US(1000)}});

		const struct episode *safepoint = scene_finish(&scene, 2000);

		assert_int_equal(safepoint->reach_ns, US(cases[i].reach));
		assert_int_equal(safepoint->cleanup_ns, MAX(US(cases[i].cleanup), NS_UNKNOWN));
		assert_int_equal(safepoint->at_ns, US(cases[i].at));
		assert_int_equal(safepoint->leave_ns, NS_UNKNOWN);
		assert_int_equal(safepoint->path.count, 4);
		assert_int_equal(safepoint->path.steps[3].phase, PHASE_LEAVE);
		assert_int_equal(safepoint->path.steps[3].ns, US(100));
		scene_free(&scene);
	}
}

TEST(a_loss_leaves_no_verdict_and_every_lost_safepoint_is_counted)
{
	struct scene scene;

	scene_start(&scene, NULL);
	request(&scene, 0, 0);
	scene_event(&scene, 50, (struct event){EVENT_LOSS, .loss = {.events = 3}});
	conclude(&scene, 10, 100, 110);
	scene.serial += 5;
	request(&scene, 1000, 1000);
	conclude(&scene, 1010, 1100, 1110);
	scene.serial += 2;

	const struct episode *cut = scene_finish(&scene, 2000);

	assert_false(cut->complete);
	assert_int_equal(cut->total_ns, US(110));
	assert_int_equal(cut->verdict_count, 0);
	assert_true(scene.seen.items[1]->complete);
	assert_int_equal(scene.safepoints, 1);
	assert_int_equal(scene.incomplete, 8);
	scene_free(&scene);
}

TEST(one_that_is_open_at_attach_is_judged_by_what_was_seen)
{
	struct scene scene;

	scene_start(&scene, NULL);
	scene_event(&scene, 0, (struct event){EVENT_WINDOW, .window = {true}});
	scene_event(&scene, -1500000,
		    (struct event){EVENT_BEGIN, .begin = {.tid = VM, .before_trace = true}});
	scene_event(&scene, 500,
		    (struct event){EVENT_STATUS, .status = {.place.tid = WORKER,
							    .sleep = {.kind = SLEEP_FILE_FAULT,
								      .subject = "/db"}}});
	back_off(&scene, 500, 1500, (const int32_t[]){WORKER, 0});
	scene_event(&scene, 40000, (struct event){.type = EVENT_STILL_OPEN});

	const struct episode *open = scene_finish(&scene, 40000);

	assert_true(open->stuck && !open->complete);
	assert_int_equal(open->open_ns, US(1540000));
	assert_int_equal(open->total_ns, NS_UNKNOWN);
	assert_int_equal(open->verdicts->step.cause, CAUSE_PAGE_FAULT);
	assert_int_equal(open->verdicts->step.tid, WORKER);
	assert_true(open->threads->still_awaited);
	assert_int_equal(scene.safepoints, 0);
	assert_int_equal(scene.incomplete, 1);
	scene_free(&scene);
}

TEST(a_handshake_blames_the_last_thread_to_poll)
{
	struct scene scene;

	scene_start(&scene, NULL);
	scene_event(&scene, 0,
		    (struct event){EVENT_BEGIN, .begin = {.kind = KIND_HANDSHAKE,
							  .id = VM,
							  .tid = VM,
							  .operation = "Deoptimize"}});
	scene_event(&scene, 5, (struct event){EVENT_BLOCK, .block = {OTHER, true, true}});
	fall_asleep(&scene, 100, VM, SLEEP_TIMER, NULL);
	scene_event(&scene, 30005, (struct event){EVENT_BLOCK, .block = {WORKER, true, true}});
	wake(&scene, 30500, VM, 0, SLEEP_TIMER, NULL);
	run(&scene, 30500, VM, 0);
	scene_event(&scene, 30510,
		    (struct event){EVENT_END, .end = {.kind = KIND_HANDSHAKE,
						      .id = VM,
						      .end_ns = 1000 * NS_PER_S + US(30510)}});

	const struct episode *handshake = scene_finish(&scene, 40000);

	assert_true(handshake->kind == KIND_HANDSHAKE && handshake->complete);
	assert_int_equal(handshake->verdicts->step.cause, CAUSE_RUNNING);
	assert_int_equal(handshake->verdicts->step.tid, WORKER);
	assert_int_equal(scene.safepoints, 0);
	scene_free(&scene);
}

static void random_event(struct scene *scene, int64_t us, uint64_t *seed)
{
	static const char *const subjects[] = {NULL, "Threads_lock", "/file"};
	int32_t tid = VM + (int32_t)(next_random(seed) % 5),
		other = VM + (int32_t)(next_random(seed) % 5);
	enum sleep_kind kind =
		next_random(seed) % 2 ? SLEEP_FUTEX : next_random(seed) % (SLEEP_FREEZER + 1);
	const char *subject = subjects[next_random(seed) % ARRAY_SIZE(subjects)];
	int64_t earlier = us - (int64_t)(next_random(seed) % 5000);

	switch (next_random(seed) % 9) {
	case 0:
		return run(scene, us, tid, other % 2);
	case 1:
		return fall_asleep(scene, us, tid, kind, subject);
	case 2:
		return wake(scene, us, tid, other, kind, subject);
	case 3:
		return block(scene, us, tid, other % 2);
	case 4:
		return back_off(scene, earlier, us, (const int32_t[]){other % 2 ? tid : -tid, 0});
	case 5:
		return use_cpu(scene, earlier, us, other % 2, HOG_PID, "hog");
	case 6:
		return scene_event(
			scene, us,
			(struct event){EVENT_THROTTLE, .throttle = {7, other % 2, US(earlier),
								    US(us), 1, 2, "/pod"}});
	case 7:
		return scene_event(scene, us,
				   (struct event){EVENT_RECLAIM,
						  .reclaim = {tid, US(earlier), false, subject}});
	default:
		return scene_event(
			scene, us,
			(struct event){EVENT_SWITCH_OUT,
				       .switch_out = {tid, 0, next_random(seed) % 5,
						      .counters = {next_random(seed) % 999,
								   .stolen_us = us},
						      .ran_ns = US(us - earlier)}});
	}
}

static int64_t sum_of(const struct path *path)
{
	int64_t sum = 0;

	for (size_t i = 0; i < path->count; i++) {
		assert_true(path->steps[i].ns > 0);
		sum += path->steps[i].ns;
	}
	return sum;
}

TEST(whatever_the_events_every_nanosecond_is_on_the_path_once)
{
	for (uint64_t round = 1; round <= 2000; round++) {
		uint64_t seed = round * 0x9e3779b97f4a7c15U;
		int64_t us = 100, delay_ns = 0;
		struct scene scene;

		scene_start(&scene, NULL);
		request(&scene, 0, us);
		for (uint64_t count = next_random(&seed) % 60; count; count--)
			random_event(&scene, us += (int64_t)(next_random(&seed) % 3000), &seed);
		stamp_end(&scene, 100 + (us - 100) / 2, us, us + 10);

		const struct episode *safepoint = scene_finish(&scene, us + 2000000);

		assert_int_equal(sum_of(&safepoint->path), safepoint->total_ns);
		assert_int_equal(sum_of(&safepoint->request_path), safepoint->request_ns);
		for (int cause = 0; cause < CAUSE_COUNT; cause++)
			delay_ns += safepoint->cause_ns[cause];
		assert_int_equal(delay_ns, safepoint->delay_ns);
		assert_true(delay_ns + safepoint->work_ns <=
			    safepoint->total_ns + safepoint->request_ns);
		scene_free(&scene);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_follow_the_jvms_own_log_and_the_path_the_true_phases),
		cmocka_unit_test(a_loss_leaves_no_verdict_and_every_lost_safepoint_is_counted),
		cmocka_unit_test(one_that_is_open_at_attach_is_judged_by_what_was_seen),
		cmocka_unit_test(a_handshake_blames_the_last_thread_to_poll),
		cmocka_unit_test(whatever_the_events_every_nanosecond_is_on_the_path_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
