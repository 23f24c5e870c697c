/* Which thread the path is on: the last to arrive, or in a collection the one with work. */
#include "unit.h"

#include "scene.h"

enum {
	IDLE_WORKER = GC_WORKER + 1
};

static struct scene scene;

static int start(void **state UNUSED)
{
	scene_start(&scene, NULL);
	scene_event(&scene, -1,
		    (struct event){EVENT_THREAD,
				   .thread = {IDLE_WORKER, IDLE_WORKER, .name = "GC Thread#1"}});
	return 0;
}

static int stop(void **state UNUSED)
{
	scene_free(&scene);
	return 0;
}

static void expect_on_path(int32_t tid, enum cause cause, int64_t us)
{
	int64_t ns = 0;

	if (!scene.seen.count)
		assert_non_null(scene_finish(&scene, 1000000));

	const struct path *path = &scene.seen.items[0]->path;

	for (size_t i = 0; i < path->count; i++)
		if (path->steps[i].tid == tid && path->steps[i].cause == cause)
			ns += path->steps[i].ns;
	assert_int_equal(ns, US(us));
}

static void yield(int64_t us, int32_t tid, int32_t cpu)
{
	scene_event(&scene, us,
		    (struct event){EVENT_SWITCH_OUT, .switch_out = {tid, cpu, .ran_ns = NS_UNKNOWN,
								    .yielded = true}});
}

static void lose_cpu_in_block(int64_t us, int32_t tid)
{
	scene_event(&scene, us, (struct event){EVENT_BLOCK, .block = {tid, true, KIND_SAFEPOINT}});
	preempt(&scene, us + 2, tid, 1);
}

static void finish_block(int64_t us, int32_t tid)
{
	run(&scene, us, tid, 1);
	fall_asleep(&scene, us + 10, tid, SLEEP_FUTEX, NULL);
}

TEST(one_preempted_in_block_arrives_as_it_runs_again)
{
	request(&scene, 0, 0);
	back_off(&scene, 10, 100, AWAITS(WORKER, OTHER));
	lose_cpu_in_block(108, WORKER);
	block(&scene, 174, OTHER, true);
	back_off(&scene, 200, 3900, AWAITS(-OTHER));
	/* A check is stamped a moment after the switch in which it is made. */
	run(&scene, 3990, WORKER, 1);
	back_off(&scene, 3995, 5000, NULL);
	fall_asleep(&scene, 4000, WORKER, SLEEP_FUTEX, NULL);
	conclude(&scene, 5010, 5020, 5030);
	expect_on_path(WORKER, CAUSE_RUNQUEUE, 3880);
}

TEST(so_it_does_if_there_was_no_check)
{
	request(&scene, 0, 0);
	lose_cpu_in_block(80, WORKER);
	block(&scene, 100, OTHER, true);
	fall_asleep(&scene, 110, VM, SLEEP_TIMER, NULL);
	finish_block(900, WORKER);
	wake(&scene, 1000, VM, 0, SLEEP_TIMER, NULL);
	run(&scene, 1000, VM, 0);
	conclude(&scene, 1010, 1020, 1030);
	expect_on_path(WORKER, CAUSE_RUNQUEUE, 818);
}

TEST(a_thread_preempted_once_it_was_safe_holds_nobody_up)
{
	request(&scene, 0, 0);
	back_off(&scene, 10, 100, AWAITS(WORKER, OTHER));
	lose_cpu_in_block(108, WORKER);
	back_off(&scene, 200, 5000, AWAITS(-WORKER));
	block(&scene, 3000, OTHER, true);
	finish_block(4000, WORKER);
	conclude(&scene, 5010, 5020, 5030);
	expect_on_path(WORKER, CAUSE_RUNQUEUE, 0);
	expect_on_path(OTHER, CAUSE_RUNNING, 2990);
}

TEST(a_thread_that_yields_in_native_code_was_awaited_until_then)
{
	request(&scene, 0, 0);
	run(&scene, 5, WORKER, 1);
	back_off(&scene, 10, 1000, AWAITS(WORKER, OTHER));
	block(&scene, 300, OTHER, true);
	yield(800, WORKER, 1);
	conclude(&scene, 1010, 1020, 1030);
	expect_on_path(WORKER, CAUSE_RUNNING, 790);
}

static void leave_throttled_queue(int32_t cpu, int64_t from, int64_t us)
{
	scene_event(&scene, us,
		    (struct event){EVENT_THROTTLE,
				   .throttle = {7, cpu, US(from), US(us), .path = "/"}});
	scene_event(&scene, us,
		    (struct event){EVENT_STATUS, .status.place = {WORKER, cpu, .cgroup = 7}});
}

TEST(a_thread_that_is_moved_again_and_again_meets_each_queues_throttle)
{
	request(&scene, 0, 0);
	back_off(&scene, 10, 100, AWAITS(WORKER));
	for (int cpu = 1; cpu <= 3; cpu++)
		leave_throttled_queue(cpu, -500, (int64_t)cpu * 10000);
	run(&scene, 31000, WORKER, 4);
	block(&scene, 31010, WORKER, true);
	conclude(&scene, 31020, 31030, 31040);
	expect_on_path(WORKER, CAUSE_THROTTLED, 29990);
	expect_on_path(WORKER, CAUSE_RUNQUEUE, 1000);
}

/* Both workers run from 20 us on. */
static void start_collection(void)
{
	request(&scene, 0, 0);
	for (int cpu = 0; cpu < 2; cpu++) {
		wake(&scene, 20, GC_WORKER + cpu, VM, SLEEP_FUTEX, NULL);
		run(&scene, 20, GC_WORKER + cpu, cpu);
	}
	fall_asleep(&scene, 20, VM, SLEEP_FUTEX, NULL);
}

static void idle_worker_finishes_last(int64_t us)
{
	wake(&scene, us, VM, IDLE_WORKER, SLEEP_FUTEX, NULL);
	run(&scene, us, VM, 0);
	conclude(&scene, 10, us + 10, us + 20);
}

TEST(an_idle_workers_wait_is_delay_only_once_the_work_is_done)
{
	start_collection();
	yield(220, IDLE_WORKER, 1);
	fall_asleep(&scene, 40020, GC_WORKER, SLEEP_FUTEX, NULL);
	run(&scene, 43020, IDLE_WORKER, 1);
	idle_worker_finishes_last(43030);
	expect_on_path(GC_WORKER, CAUSE_RUNNING, 40000);
	expect_on_path(IDLE_WORKER, CAUSE_RUNQUEUE, 3000);
}

TEST(an_idle_workers_spinning_does_not_hide_the_busy_ones_wait)
{
	start_collection();
	preempt(&scene, 5020, GC_WORKER, 0);
	scene_event(&scene, 35020,
		    (struct event){EVENT_STATUS,
				   .status = {{.tid = IDLE_WORKER, .cpu = 1},
					      .on_cpu = true,
					      .idle_since_ns = 1000 * NS_PER_S + US(5020)}});
	run(&scene, 35020, GC_WORKER, 0);
	fall_asleep(&scene, 40020, GC_WORKER, SLEEP_FUTEX, NULL);
	idle_worker_finishes_last(40030);
	expect_on_path(GC_WORKER, CAUSE_RUNQUEUE, 30000);
}

TEST(a_busy_thread_that_is_no_worker_takes_no_part)
{
	start_collection();
	run(&scene, 100, OTHER, 2);
	yield(220, IDLE_WORKER, 1);
	fall_asleep(&scene, 1020, GC_WORKER, SLEEP_FUTEX, NULL);
	run(&scene, 41020, IDLE_WORKER, 1);
	idle_worker_finishes_last(41030);
	expect_on_path(IDLE_WORKER, CAUSE_RUNQUEUE, 40000);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup_teardown(name, start, stop)
	const struct CMUnitTest tests[] = {
		CASE(one_preempted_in_block_arrives_as_it_runs_again),
		CASE(so_it_does_if_there_was_no_check),
		CASE(a_thread_preempted_once_it_was_safe_holds_nobody_up),
		CASE(a_thread_that_yields_in_native_code_was_awaited_until_then),
		CASE(a_thread_that_is_moved_again_and_again_meets_each_queues_throttle),
		CASE(an_idle_workers_wait_is_delay_only_once_the_work_is_done),
		CASE(an_idle_workers_spinning_does_not_hide_the_busy_ones_wait),
		CASE(a_busy_thread_that_is_no_worker_takes_no_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
