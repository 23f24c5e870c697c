/* One planted cause at a time, and for each the innocent party that must not be named. */
#include "unit.h"

#include <string.h>

#include "scene.h"

static struct scene scene;

static const struct verdict *expect_verdict(enum cause cause, int32_t tid, int64_t us)
{
	const struct episode *safepoint = scene_finish(&scene, 1000000);
	int64_t sum = 0;

	assert_true(safepoint && safepoint->complete && safepoint->verdict_count);
	for (size_t i = 0; i < safepoint->path.count; i++)
		sum += safepoint->path.steps[i].ns;
	assert_int_equal(sum, safepoint->total_ns);
	assert_string_equal(causes[safepoint->verdicts->step.cause].name, causes[cause].name);
	assert_int_equal(safepoint->verdicts->step.tid, tid);
	assert_int_equal(safepoint->verdicts->thread_ns, US(us));
	return safepoint->verdicts;
}

/* The VM thread waits for WORKER from 10 us until 50 ms. */
static void await_worker(void)
{
	request(&scene, 0, 0);
	back_off(&scene, 10, 49500, AWAITS(WORKER));
	back_off(&scene, 49510, 50500, NULL);
}

static void worker_arrives(void)
{
	block(&scene, 50010, WORKER, true);
	conclude(&scene, 50510, 50600, 50610);
}

static void show_running(int32_t tid)
{
	scene_event(
		&scene, 10,
		(struct event){EVENT_STATUS, .status = {{.tid = tid, .cpu = 1}, .on_cpu = true}});
}

TEST(a_loop_is_named_by_most_of_its_samples)
{
	await_worker();
	show_running(WORKER);
	sample(&scene, 4000, WORKER, "App.prelude", FRAME_COMPILED);
	sample(&scene, 8000, WORKER, "App.loop", FRAME_COMPILED);
	sample(&scene, 12000, WORKER, "App.loop", FRAME_COMPILED);
	worker_arrives();

	const struct verdict *verdict = expect_verdict(CAUSE_RUNNING, WORKER, 50000);

	assert_string_equal(verdict->method, "App.loop");
	assert_non_null(strstr(advice_of(&scene, verdict), "-XX:+UseCountedLoopSafepoints"));
}

TEST(without_samples_there_is_no_method_and_no_loop_advice)
{
	await_worker();
	worker_arrives();

	const struct verdict *verdict = expect_verdict(CAUSE_RUNNING, WORKER, 50000);

	assert_null(verdict->method);
	assert_string_equal(advice_of(&scene, verdict), "");
}

TEST(a_short_run_is_no_methods_fault_even_in_a_slow_safepoint)
{
	request(&scene, 0, 0);
	back_off(&scene, 10, 1100, AWAITS(WORKER));
	back_off(&scene, 1110, 2200, NULL);
	show_running(WORKER);
	sample(&scene, 1105, WORKER, "App.loop", FRAME_COMPILED);
	block(&scene, 1510, WORKER, true);
	conclude(&scene, 2210, 2300, 2310);

	const struct verdict *verdict = expect_verdict(CAUSE_RUNNING, WORKER, 1500);

	assert_null(verdict->method);
	assert_string_equal(advice_of(&scene, verdict), "");
}

TEST(a_stub_gets_its_java_caller_and_no_loop_advice)
{
	await_worker();
	show_running(WORKER);
	sample(&scene, 4000, WORKER, "jlong_arraycopy", FRAME_STUB);
	worker_arrives();

	const struct verdict *verdict = expect_verdict(CAUSE_RUNNING, WORKER, 50000);

	assert_string_equal(verdict->method, "App.caller");
	assert_null(strstr(advice_of(&scene, verdict), "Loop"));
}

TEST(a_flag_that_is_set_is_not_advised)
{
	const struct jvm_flag flags[] = {{"UseCountedLoopSafepoints", 1},
					 {"LoopStripMiningIter", 1000}};

	scene_free(&scene);
	scene_start(&scene, &(struct jvm_info){.flags = flags, .flag_count = 2});
	await_worker();
	show_running(WORKER);
	sample(&scene, 4000, WORKER, "App.loop", FRAME_COMPILED);
	worker_arrives();
	assert_null(strstr(advice_of(&scene, expect_verdict(CAUSE_RUNNING, WORKER, 50000)), "-XX"));
}

TEST(the_offender_is_who_had_that_cpu_longest)
{
	await_worker();
	use_cpu(&scene, 0, 49000, 0, 800, "elsewhere");
	use_cpu(&scene, 0, 48000, 1, HOG_PID, "batch-job");
	use_cpu(&scene, 48000, 50000, 1, 901, "last-to-run");
	run(&scene, 50000, WORKER, 1);
	worker_arrives();

	const struct verdict *verdict = expect_verdict(CAUSE_RUNQUEUE, WORKER, 49990);

	assert_string_equal(verdict->subject, "batch-job");
	assert_null(strstr(detail_of(&scene, verdict), "elsewhere"));
	assert_null(verdict->method);
}

static const struct verdict *wait_behind_own_thread(int64_t until_us)
{
	await_worker();
	use_cpu(&scene, 0, until_us, 1, JVM_PID, "java");
	use_cpu(&scene, until_us, 38000, 1, HOG_PID, "java");
	use_cpu(&scene, 38000, 50000, 1, 901, "backup");
	run(&scene, 50000, WORKER, 1);
	worker_arrives();
	return expect_verdict(CAUSE_RUNQUEUE, WORKER, 49990);
}

TEST(its_own_threads_are_blamed_for_most_of_a_wait)
{
	assert_int_equal(verdict_behind(wait_behind_own_thread(30000)), BEHIND_OWN_THREADS);
}

TEST(but_not_for_merely_the_largest_part)
{
	const struct verdict *verdict = wait_behind_own_thread(20000);

	assert_int_equal(verdict_behind(verdict), BEHIND_MANY);
	assert_null(verdict->subject);
	assert_non_null(strstr(advice_of(&scene, verdict), "saturated"));
}

TEST(a_thread_that_was_moved_did_not_wait_behind_its_new_cpu)
{
	await_worker();
	use_cpu(&scene, 0, 50000, 3, 800, "elsewhere");
	scene_event(&scene, 50000,
		    (struct event){EVENT_SWITCH_IN, .switch_in = {.tid = WORKER,
								  .cpu = 3,
								  .allowed_count = 4,
								  .allowed = 15,
								  .queued_ns = US(20)}});
	worker_arrives();
	assert_null(expect_verdict(CAUSE_RUNQUEUE, WORKER, 49990)->subject);
}

TEST(on_jdk_8_a_thread_back_from_native_code_is_no_straggler)
{
	scene_free(&scene);
	scene_start(&scene, &(struct jvm_info){.stops_by_lock = true});
	request(&scene, 0, 0);
	show_running(OTHER);
	back_off(&scene, 10, 1000, AWAITS(WORKER, OTHER));
	back_off(&scene, 1010, 50500, AWAITS(-OTHER));
	block(&scene, 50010, WORKER, true);
	block(&scene, 50550, OTHER, false);
	conclude(&scene, 50510, 0, 50610);
	expect_verdict(CAUSE_RUNNING, WORKER, 50000);
}

TEST(the_idle_task_is_no_offender)
{
	await_worker();
	use_cpu(&scene, 0, 50000, 1, 0, "swapper/1");
	run(&scene, 50000, WORKER, 1);
	worker_arrives();
	assert_null(expect_verdict(CAUSE_RUNQUEUE, WORKER, 49990)->subject);
}

static void throttle(uint64_t cgroup, int32_t cpu)
{
	scene_event(&scene, 50000,
		    (struct event){EVENT_THROTTLE, .throttle = {cgroup, cpu, US(-30000), US(40010),
								US(20000), US(100000), "/pod"}});
}

TEST(a_quota_takes_only_its_part_of_a_wait)
{
	await_worker();
	throttle(7, 1);
	run(&scene, 50000, WORKER, 1);
	worker_arrives();

	const struct verdict *verdict = expect_verdict(CAUSE_THROTTLED, WORKER, 40000);

	assert_string_equal(verdict->subject, "/pod");
	assert_int_equal(verdict[1].step.cause, CAUSE_RUNQUEUE);
	assert_int_equal(verdict[1].step.ns, US(9990));
}

TEST(another_cgroup_or_cpu_being_throttled_is_no_cause)
{
	await_worker();
	throttle(8, 1);
	throttle(7, 0);
	run(&scene, 50000, WORKER, 1);
	worker_arrives();
	expect_verdict(CAUSE_RUNQUEUE, WORKER, 49990);
}

TEST(a_fault_from_before_the_safepoint_is_known_by_its_end)
{
	await_worker();
	wake(&scene, 50000, WORKER, 0, SLEEP_FILE_FAULT, "/data/index.db");
	run(&scene, 50000, WORKER, 1);
	worker_arrives();
	assert_string_equal(expect_verdict(CAUSE_PAGE_FAULT, WORKER, 49990)->subject,
			    "/data/index.db");
}

TEST(stolen_time_is_not_put_down_to_java_code)
{
	await_worker();
	show_running(WORKER);
	sample(&scene, 4000, WORKER, "App.innocent", FRAME_COMPILED);
	scene_event(&scene, 50010, (struct event){EVENT_BLOCK, .block = {WORKER, true, false}});
	scene_event(
		&scene, 50010,
		(struct event){EVENT_SWITCH_OUT,
			       .switch_out = {WORKER, 1, .sleep.kind = SLEEP_FUTEX,
					      .counters.stolen_us = 49000, .ran_ns = NS_UNKNOWN}});
	conclude(&scene, 50510, 50600, 50610);

	const struct verdict *verdict = expect_verdict(CAUSE_STOLEN, WORKER, 49000);

	assert_true(verdict->step.estimated);
	assert_null(verdict->method);
}

TEST(a_skipped_switch_in_does_not_turn_waiting_into_running)
{
	await_worker();
	scene_event(&scene, 10,
		    (struct event){EVENT_STATUS,
				   .status = {{.tid = WORKER, .cpu = 1}, .on_cpu = false}});
	scene_event(&scene, 50010, (struct event){EVENT_BLOCK, .block = {WORKER, true, false}});
	scene_event(&scene, 50012,
		    (struct event){EVENT_SWITCH_OUT,
				   .switch_out = {WORKER, 1, .sleep.kind = SLEEP_FUTEX,
						  .ran_ns = US(12)}});
	conclude(&scene, 50510, 50600, 50610);
	expect_verdict(CAUSE_RUNQUEUE, WORKER, 49990);
}

TEST(a_wait_that_the_scheduler_counts_as_a_run_is_still_a_wait)
{
	await_worker();
	preempt(&scene, 20, WORKER, 1);
	run(&scene, 50000, WORKER, 1);
	scene_event(&scene, 50010, (struct event){EVENT_BLOCK, .block = {WORKER, true, false}});
	scene_event(&scene, 50012,
		    (struct event){EVENT_SWITCH_OUT,
				   .switch_out = {WORKER, 1, .sleep.kind = SLEEP_FUTEX,
						  .ran_ns = US(50100)}});
	conclude(&scene, 50510, 50600, 50610);
	expect_verdict(CAUSE_RUNQUEUE, WORKER, 49980);
}

TEST(a_thread_that_was_woken_before_it_slept_was_running)
{
	await_worker();
	wake(&scene, 20, WORKER, OTHER, SLEEP_FUTEX, NULL);
	scene_event(&scene, 50010, (struct event){EVENT_BLOCK, .block = {WORKER, true, false}});
	scene_event(&scene, 50012,
		    (struct event){EVENT_SWITCH_OUT,
				   .switch_out = {WORKER, 1, .sleep.kind = SLEEP_FUTEX,
						  .ran_ns = US(90000)}});
	conclude(&scene, 50510, 50600, 50610);
	expect_verdict(CAUSE_RUNNING, WORKER, 50000);
}

TEST(the_last_into_block_is_not_blamed_unless_it_was_awaited)
{
	await_worker();
	block(&scene, 50010, WORKER, true);
	run(&scene, 50300, OTHER, 1);
	block(&scene, 50400, OTHER, false);
	conclude(&scene, 50510, 50600, 50610);
	expect_verdict(CAUSE_RUNNING, WORKER, 50000);
}

TEST(a_thread_that_leaves_for_native_code_is_blamed_until_its_last_check)
{
	request(&scene, 0, 0);
	show_running(WORKER);
	back_off(&scene, 10, 30000, AWAITS(WORKER));
	back_off(&scene, 30010, 31000, NULL);
	conclude(&scene, 31010, 31100, 31110);
	expect_verdict(CAUSE_RUNNING, WORKER, 30000);
}

TEST(a_starved_vm_thread_is_blamed_and_no_java_thread)
{
	request(&scene, 0, 0);
	scene_event(&scene, 5,
		    (struct event){EVENT_SWITCH_OUT,
				   .switch_out = {VM, 0, STAGE_ARMING, .ran_ns = NS_UNKNOWN}});
	/* Back from native code before the VM thread has looked at it. */
	block(&scene, 40000, OTHER, true);
	run(&scene, 50005, VM, 0);
	conclude(&scene, 50010, 50100, 50110);
	expect_verdict(CAUSE_RUNQUEUE, VM, 50000);
}

TEST(a_slow_request_is_delay_outside_the_total)
{
	request(&scene, 0, 543000);
	conclude(&scene, 543010, 546000, 546010);
	assert_int_equal(expect_verdict(CAUSE_RUNQUEUE, VM, 543000)->step.phase, PHASE_REQUEST);
	assert_int_equal(scene.seen.items[0]->request_ns, US(543000));
	assert_int_equal(scene.seen.items[0]->total_ns, US(3010));
	assert_string_equal(scene.seen.items[0]->requester.thread, "requester");
}

TEST(waiting_for_a_thread_that_was_not_seen_is_unexplained)
{
	request(&scene, 0, 0);
	back_off(&scene, 10, 1000, NULL);
	back_off(&scene, 1000, 21000, NULL);
	conclude(&scene, 21010, 21100, 21110);
	expect_verdict(CAUSE_UNEXPLAINED, 0, 20000);
}

TEST(leaving_is_delay_only_until_the_last_thread_has_resumed)
{
	request(&scene, 0, 0);
	block(&scene, 5, WORKER, true);
	wake(&scene, 101, WORKER, VM, SLEEP_FUTEX, NULL);
	preempt(&scene, 110, VM, 0);
	run(&scene, 30110, WORKER, 0);
	run(&scene, 90000, VM, 0);
	conclude(&scene, 10, 100, 90010);
	assert_int_equal(expect_verdict(CAUSE_RUNQUEUE, VM, 30000)->step.phase, PHASE_LEAVE);
	assert_int_equal(scene.seen.items[0]->threads->ns[METRIC_RESUME], US(30010));
}

static void collect_with_worker(bool is_preempted)
{
	request(&scene, 0, 0);
	wake(&scene, 20, GC_WORKER, VM, SLEEP_FUTEX, NULL);
	run(&scene, 20, GC_WORKER, 1);
	fall_asleep(&scene, 20, VM, SLEEP_FUTEX, NULL);
	if (is_preempted) {
		preempt(&scene, 1020, GC_WORKER, 1);
		run(&scene, 41020, GC_WORKER, 1);
	}
	wake(&scene, 45020, VM, GC_WORKER, SLEEP_FUTEX, NULL);
	run(&scene, 45020, VM, 0);
	conclude(&scene, 10, 45030, 45040);
}

TEST(a_descheduled_gc_worker_is_found_through_its_wake_up)
{
	collect_with_worker(true);
	assert_int_equal(expect_verdict(CAUSE_RUNQUEUE, GC_WORKER, 40000)->step.phase, PHASE_AT);
}

TEST(a_busy_gc_worker_is_work)
{
	collect_with_worker(false);
	assert_true(expect_verdict(CAUSE_RUNNING, GC_WORKER, 45000)->work);
	assert_false(scene.seen.items[0]->abnormal);
}

TEST(each_holder_of_a_lock_answers_for_its_own_turn)
{
	request(&scene, 0, 0);
	fall_asleep(&scene, 0, WORKER, SLEEP_FUTEX, "Threads_lock");
	fall_asleep(&scene, 0, VM, SLEEP_FUTEX, "Threads_lock");
	wake(&scene, 30000, OTHER, 0, SLEEP_IO, "/slow");
	run(&scene, 30000, OTHER, 1);
	wake(&scene, 30000, WORKER, OTHER, SLEEP_FUTEX, "Threads_lock");
	/* This one barges in, having been runnable without the lock all along. */
	run(&scene, 30000, GC_WORKER, 0);
	wake(&scene, 31000, VM, GC_WORKER, SLEEP_FUTEX, "Threads_lock");
	run(&scene, 31000, VM, 0);
	conclude(&scene, 31010, 31100, 31110);

	const struct verdict *verdict = expect_verdict(CAUSE_IO, OTHER, 30000);

	assert_true(held_a_lock(verdict));
	assert_non_null(strstr(detail_of(&scene, verdict), "Threads_lock"));
}

TEST(a_stall_of_a_minute_keeps_its_culprit)
{
	request(&scene, 0, 0);
	show_running(WORKER);
	back_off(&scene, 10, 1000, AWAITS(WORKER));
	for (int64_t us = 1000; us < 60000000; us += 1000)
		back_off(&scene, us + 10, us + 1000, NULL);
	block(&scene, 59999500, WORKER, true);
	conclude(&scene, 60000010, 60000100, 60000110);
	expect_verdict(CAUSE_RUNNING, WORKER, 59999490);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_loop_is_named_by_most_of_its_samples),
		SCENE_TEST(without_samples_there_is_no_method_and_no_loop_advice),
		SCENE_TEST(a_short_run_is_no_methods_fault_even_in_a_slow_safepoint),
		SCENE_TEST(a_stub_gets_its_java_caller_and_no_loop_advice),
		SCENE_TEST(a_flag_that_is_set_is_not_advised),
		SCENE_TEST(the_offender_is_who_had_that_cpu_longest),
		SCENE_TEST(its_own_threads_are_blamed_for_most_of_a_wait),
		SCENE_TEST(but_not_for_merely_the_largest_part),
		SCENE_TEST(a_thread_that_was_moved_did_not_wait_behind_its_new_cpu),
		SCENE_TEST(on_jdk_8_a_thread_back_from_native_code_is_no_straggler),
		SCENE_TEST(the_idle_task_is_no_offender),
		SCENE_TEST(a_quota_takes_only_its_part_of_a_wait),
		SCENE_TEST(another_cgroup_or_cpu_being_throttled_is_no_cause),
		SCENE_TEST(a_fault_from_before_the_safepoint_is_known_by_its_end),
		SCENE_TEST(stolen_time_is_not_put_down_to_java_code),
		SCENE_TEST(a_skipped_switch_in_does_not_turn_waiting_into_running),
		SCENE_TEST(a_wait_that_the_scheduler_counts_as_a_run_is_still_a_wait),
		SCENE_TEST(a_thread_that_was_woken_before_it_slept_was_running),
		SCENE_TEST(the_last_into_block_is_not_blamed_unless_it_was_awaited),
		SCENE_TEST(a_thread_that_leaves_for_native_code_is_blamed_until_its_last_check),
		SCENE_TEST(a_starved_vm_thread_is_blamed_and_no_java_thread),
		SCENE_TEST(a_slow_request_is_delay_outside_the_total),
		SCENE_TEST(waiting_for_a_thread_that_was_not_seen_is_unexplained),
		SCENE_TEST(leaving_is_delay_only_until_the_last_thread_has_resumed),
		SCENE_TEST(a_descheduled_gc_worker_is_found_through_its_wake_up),
		SCENE_TEST(a_busy_gc_worker_is_work),
		SCENE_TEST(each_holder_of_a_lock_answers_for_its_own_turn),
		SCENE_TEST(a_stall_of_a_minute_keeps_its_culprit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
