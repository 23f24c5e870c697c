/* From waits and holds to stalls. Times are in milliseconds. */
#include "scene.h"
#include "unit.h"

#define MS(ms) ((int64_t)(ms)*NS_PER_MS)
#define AT(ms) ((ms) ? ORIGIN_NS + MS(ms) : 0)
#define CACHE 0x1000
#define PRICES 0x2000

static void at(struct scene *scene, int64_t ms, struct event event)
{
	scene_event(scene, ms * 1000, event);
}

static void start(struct scene *scene)
{
	scene_start(scene, NULL);
	at(scene, 1, (struct event){EVENT_STALLS_WATCHED, .stalls_watched = {MS(10)}});
}

static void wait_for(struct scene *scene, int32_t tid, uint64_t lock, int64_t begin, int64_t end)
{
	at(scene, end ?: begin + 20,
	   (struct event){EVENT_WAITED, .waited = {.tid = tid,
						   .kind = STALL_MONITOR,
						   .begin_ns = AT(begin),
						   .end_ns = AT(end),
						   .lock = lock,
						   .subject = lock == CACHE ? "Cache" : "Prices"}});
}

static void hold(struct scene *scene, int32_t tid, uint64_t lock, int64_t begin, int64_t end,
		 enum holder_state state)
{
	const struct holder_span span = {AT(begin), AT(end), state, {.kind = SLEEP_TIMER}};

	at(scene, end,
	   (struct event){EVENT_HELD, .held = {.tid = tid,
					       .lock = lock,
					       .begin_ns = AT(begin),
					       .spans = &span,
					       .span_count = state != HOLDER_RUNNING}});
}

static void tick(struct scene *scene, int64_t ms)
{
	at(scene, ms, (struct event){.type = EVENT_TICK});
}

/* Ends the trace, and returns the last stall. */
static const struct episode *finish(struct scene *scene, int64_t ms, size_t expected)
{
	const struct episode *last = NULL;
	size_t count = 0;

	scene_finish(scene, ms * 1000);
	vec_each(episode, &scene->seen) {
		count += (*episode)->kind == KIND_STALL;
		last = (*episode)->kind == KIND_STALL ? *episode : last;
	}
	assert_int_equal(count, expected);
	return last;
}

static void a_stall_costs_its_share_of_the_working_threads(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	at(&scene, 150, (struct event){EVENT_LOAD, .load = {.working = 8}});
	hold(&scene, OTHER, CACHE, 100, 300, HOLDER_RUNNING);
	wait_for(&scene, WORKER, CACHE, 100, 300);
	wait_for(&scene, REQUESTER, CACHE, 200, 300);

	const struct episode *episode = finish(&scene, 1000, 1);

	assert_int_equal(episode->total_ns, MS(200));
	assert_int_equal(episode->holdup->thread_ns, MS(300));
	assert_int_equal(episode->lost_ns, MS(300) / 8);
	assert_int_equal(episode->verdicts->step.tid, OTHER);
	assert_int_equal(scene.diagnosis.problems->kind, PROBLEM_CONTENTION);
	scene_free(&scene);
}

static void what_the_holder_did_decides_whose_stall_it_is(void **state UNUSED)
{
	static const struct {
		enum holder_state state;
		size_t count;
		enum holdup_kind kind;
		enum cause cause;
	} cases[] = {
		{HOLDER_ASLEEP, 1, STALL_MONITOR, CAUSE_ASLEEP},
		{HOLDER_QUEUED, 1, STALL_HOST, CAUSE_RUNQUEUE},
		{.state = HOLDER_BEHIND_OWN},
		{.state = HOLDER_IDLE},
		{.state = HOLDER_MAYBE_IDLE},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct scene scene;

		start(&scene);
		hold(&scene, OTHER, CACHE, 100, 300, cases[i].state);
		wait_for(&scene, WORKER, CACHE, 100, 300);

		const struct episode *episode = finish(&scene, 1000, cases[i].count);

		assert_true(!episode || (episode->holdup->kind == cases[i].kind &&
					 episode->verdicts->step.cause == cases[i].cause));
		scene_free(&scene);
	}
}

static void wait_for_collection(struct scene *scene, int32_t tid, int64_t begin, int64_t end)
{
	at(scene, end,
	   (struct event){EVENT_WAITED, .waited = {.tid = tid,
						   .kind = STALL_ALLOCATION,
						   .heap_wait = HEAP_WAIT_COLLECTION,
						   .begin_ns = AT(begin),
						   .end_ns = AT(end),
						   .lock = LOCK_OF_VM}});
}

static void a_crowd_that_passes_the_heap_lock_on_slowly_is_load(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	for (int64_t turn = 0; turn < 20; turn++)
		hold(&scene, OTHER + 100 + (int32_t)turn, LOCK_OF_VM, 100 + 20 * turn,
		     120 + 20 * turn, HOLDER_BEHIND_OWN);
	for (int32_t waiter = 0; waiter < 30; waiter++)
		wait_for_collection(&scene, OTHER + 200 + waiter, 100, 500);
	finish(&scene, 1000, 0);
	scene_free(&scene);
}

static void a_holder_in_that_crowd_does_not_wait_for_the_collector(void **state UNUSED)
{
	for (int is_queued = 0; is_queued < 2; is_queued++) {
		struct scene scene;

		start(&scene);
		hold(&scene, REQUESTER, LOCK_OF_VM, 100, 300,
		     is_queued ? HOLDER_BEHIND_OWN : HOLDER_RUNNING);
		wait_for_collection(&scene, OTHER, 100, 300);
		hold(&scene, OTHER, CACHE, 100, 300, HOLDER_WAITING);
		wait_for(&scene, WORKER, CACHE, 100, 300);

		const struct episode *episode = finish(&scene, 1000, is_queued ? 0 : 2);

		assert_true(!episode || episode->verdicts->step.cause == CAUSE_COLLECTOR);
		scene_free(&scene);
	}
}

static void only_holds_that_were_seen_count_against_the_collector(void **state UNUSED)
{
	static const struct {
		enum holder_state state;
		int64_t until;
		size_t count;
		enum holdup_kind kind;
	} cases[] = {
		{HOLDER_RUNNING, 200, 1, STALL_ALLOCATION},
		{HOLDER_QUEUED, 140, 1, STALL_HOST},
		{.state = HOLDER_RUNNING, .until = 102},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct scene scene;

		start(&scene);
		hold(&scene, OTHER, LOCK_OF_VM, 100, cases[i].until, cases[i].state);
		wait_for_collection(&scene, WORKER, 100, 200);

		const struct episode *episode = finish(&scene, 1000, cases[i].count);

		assert_true(!episode || episode->holdup->kind == cases[i].kind);
		scene_free(&scene);
	}
}

static void time_at_a_safepoint_is_not_counted_twice(void **state UNUSED)
{
	for (int64_t end = 405; end <= 450; end += 45) {
		struct scene scene;

		start(&scene);
		request(&scene, 100000, 100010);
		conclude(&scene, 100020, 399990, 400000);
		wait_for(&scene, WORKER, CACHE, 100, end);

		const struct episode *episode = finish(&scene, 1000, end > 410);

		if (episode)
			assert_in_range(episode->total_ns, MS(50), MS(51));
		assert_true(scene.diagnosis.lost_ns <= MS(end - 100));
		scene_free(&scene);
	}
}

static void the_rest_of_a_wait_that_lies_in_a_pause_is_no_stall(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	wait_for(&scene, WORKER, CACHE, 50, 100);
	request(&scene, 99990, 100000);
	conclude(&scene, 100020, 399990, 400000);
	tick(&scene, 401);
	at(&scene, 402,
	   (struct event){EVENT_WAITED, .waited = {.tid = WORKER,
						   .kind = STALL_MONITOR,
						   .begin_ns = AT(50),
						   .end_ns = AT(300),
						   .lock = CACHE}});
	assert_int_equal(finish(&scene, 1000, 1)->total_ns, MS(50));
	scene_free(&scene);
}

static void a_wait_that_goes_on_after_all_is_still_one(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	wait_for(&scene, WORKER, CACHE, 100, 120);
	wait_for(&scene, WORKER, CACHE, 100, 180);
	assert_int_equal(finish(&scene, 1000, 1)->holdup->thread_ns, MS(80));
	scene_free(&scene);
}

static void endless_contention_is_a_stall_each_second(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	for (int64_t ms = 100; ms < 3100; ms += 20) {
		wait_for(&scene, ms % 40 ? WORKER : REQUESTER, CACHE, ms - 30, ms);
		tick(&scene, ms);
	}
	finish(&scene, 3100, 3);
	scene_free(&scene);
}

static void deadlock(struct scene *scene)
{
	start(scene);
	wait_for(scene, WORKER, CACHE, 100, 0);
	wait_for(scene, OTHER, PRICES, 100, 0);
	hold(scene, OTHER, CACHE, 100, 150, HOLDER_WAITING);
	hold(scene, WORKER, PRICES, 100, 150, HOLDER_WAITING);
	tick(scene, 1150);
}

static void a_cycle_of_holders_is_one_deadlock(void **state UNUSED)
{
	struct scene scene;

	deadlock(&scene);

	const struct holdup *holdup = finish(&scene, 1500, 2)->holdup;

	assert_true(holdup->is_deadlock);
	assert_int_equal(holdup->holder_count, 2);
	assert_int_equal(holdup->thread_count, 2);
	assert_int_equal(scene.diagnosis.state, HEALTH_STUCK);
	assert_int_equal(scene.diagnosis.problems->count, 1);
	scene_free(&scene);
}

static void a_loss_leaves_nothing_open_for_good(void **state UNUSED)
{
	struct scene scene;

	deadlock(&scene);
	at(&scene, 1200, (struct event){EVENT_LOSS, .loss = {.events = 1}});
	tick(&scene, 1500);
	assert_false(finish(&scene, 3000, 2)->complete);
	assert_int_not_equal(scene.diagnosis.state, HEALTH_STUCK);
	scene_free(&scene);
}

static void throttle(struct scene *scene, int64_t begin, int64_t end)
{
	at(scene, end,
	   (struct event){EVENT_THROTTLE, .throttle = {7, 0, MS(begin), MS(end), .path = "/pod"}});
}

static void queue(struct scene *scene, int32_t tid, int64_t begin, int64_t end)
{
	at(scene, end ?: begin + 20,
	   (struct event){EVENT_WAITED, .waited = {.tid = tid,
						   .kind = STALL_HOST,
						   .begin_ns = AT(begin),
						   .end_ns = AT(end),
						   .quota_cgroup = end ? 7 : 0}});
}

static void a_wait_that_is_announced_during_a_throttle_is_the_quotas(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	use_cpu(&scene, 100000, 120000, 0, HOG_PID, "hog");
	queue(&scene, WORKER, 100, 0);
	for (int64_t period = 100; period < 1200; period += 100)
		throttle(&scene, period, period + 60);
	tick(&scene, 1200);
	queue(&scene, WORKER, 100, 1300);
	assert_int_equal(finish(&scene, 2000, 2)->verdicts->step.cause, CAUSE_THROTTLED);
	scene_free(&scene);
}

static void sleep_in_kernel(struct scene *scene, enum sleep_kind kind, int64_t begin, int64_t end)
{
	at(scene, end,
	   (struct event){EVENT_WAITED, .waited = {.tid = WORKER,
						   .kind = STALL_HOST,
						   .begin_ns = AT(begin),
						   .end_ns = AT(end),
						   .sleep.kind = kind}});
}

/* With no cgroup, it is a compaction. */
static void reclaim(struct scene *scene, int64_t end, const char *cgroup)
{
	at(scene, end,
	   (struct event){EVENT_RECLAIM, .reclaim = {OTHER, MS(end - 1), !cgroup, cgroup}});
}

static void a_page_fault_is_the_memory_limits_only_while_that_is_reached(void **state UNUSED)
{
	static const struct {
		int64_t at_limit, compacts; /* the fault takes from 2000 to 2100 */
		bool is_the_limits;
	} cases[] = {
		{500, 0, false}, {1900, 0, true},  {1900, 1950, true}, {1900, 2150, true},
		{2010, 0, true}, {2090, 0, false}, {2150, 0, false},   {0, 1950, false},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct scene scene;

		start(&scene);
		for (int64_t ms = 10; ms < 2200; ms += 10) {
			if (ms == cases[i].at_limit || ms == cases[i].compacts)
				reclaim(&scene, ms, ms == cases[i].at_limit ? "/pod" : NULL);
			if (ms == 2100)
				sleep_in_kernel(&scene, SLEEP_FILE_FAULT, 2000, 2100);
		}

		const struct verdict *verdict = finish(&scene, 3000, 1)->verdicts;

		assert_int_equal(verdict->problem == PROBLEM_MEMORY_PRESSURE,
				 cases[i].is_the_limits);
		assert_int_equal(same_text(verdict->cgroup, "/pod"), cases[i].is_the_limits);
		scene_free(&scene);
	}
}

static void a_reclaim_does_not_take_the_reason_of_a_later_one(void **state UNUSED)
{
	struct scene scene;

	start(&scene);
	reclaim(&scene, 200, NULL);
	sleep_in_kernel(&scene, SLEEP_RECLAIM, 100, 200);
	reclaim(&scene, 250, "/pod");

	const struct verdict *verdict = finish(&scene, 1000, 1)->verdicts;

	assert_int_equal(verdict->problem, PROBLEM_MEMORY_PRESSURE);
	assert_int_equal(verdict->reclaim, RECLAIM_TO_COMPACT);
	assert_null(verdict->cgroup);
	scene_free(&scene);
}

/* The VM thread releases the worker at 120 ms, which takes its CPU. */
static void release_and_lose_the_cpu(struct scene *scene)
{
	start(scene);
	request(scene, 100000, 100010);
	block(scene, 100020, WORKER, true);
	at(scene, 120,
	   (struct event){EVENT_WAKE, .wake = {.tid = WORKER,
					       .waker_tid = VM,
					       .stage = STAGE_RELEASED,
					       .sleep.kind = SLEEP_FUTEX}});
	preempt(scene, 120010, VM, 0);
	run(scene, 120010, WORKER, 0);
	tick(scene, 150);
}

static void a_pause_that_is_slow_to_end_holds_nobody_and_hides_no_stall(void **state UNUSED)
{
	for (int64_t lost = 0; lost <= 1; lost++) {
		struct scene scene;

		release_and_lose_the_cpu(&scene);
		if (lost)
			at(&scene, 160, (struct event){EVENT_LOSS, .loss = {.events = 1}});
		throttle(&scene, 200, 700);
		queue(&scene, WORKER, 200, 700);
		at(&scene, 1200, (struct event){EVENT_STILL_OPEN, .still_open.stamps.id = 1});
		assert_int_equal(finish(&scene, 3000, 1)->total_ns, MS(500));
		assert_int_equal(scene.diagnosis.state, HEALTH_PROBLEM);
		assert_int_equal(scene.diagnosis.problems->kind, PROBLEM_CPU_QUOTA);
		assert_in_range(scene.diagnosis.lost_ns, MS(500), MS(521));
		scene_free(&scene);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stall_costs_its_share_of_the_working_threads),
		cmocka_unit_test(what_the_holder_did_decides_whose_stall_it_is),
		cmocka_unit_test(a_crowd_that_passes_the_heap_lock_on_slowly_is_load),
		cmocka_unit_test(a_holder_in_that_crowd_does_not_wait_for_the_collector),
		cmocka_unit_test(only_holds_that_were_seen_count_against_the_collector),
		cmocka_unit_test(time_at_a_safepoint_is_not_counted_twice),
		cmocka_unit_test(the_rest_of_a_wait_that_lies_in_a_pause_is_no_stall),
		cmocka_unit_test(a_wait_that_goes_on_after_all_is_still_one),
		cmocka_unit_test(endless_contention_is_a_stall_each_second),
		cmocka_unit_test(a_cycle_of_holders_is_one_deadlock),
		cmocka_unit_test(a_loss_leaves_nothing_open_for_good),
		cmocka_unit_test(a_wait_that_is_announced_during_a_throttle_is_the_quotas),
		cmocka_unit_test(a_page_fault_is_the_memory_limits_only_while_that_is_reached),
		cmocka_unit_test(a_reclaim_does_not_take_the_reason_of_a_later_one),
		cmocka_unit_test(a_pause_that_is_slow_to_end_holds_nobody_and_hides_no_stall),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
