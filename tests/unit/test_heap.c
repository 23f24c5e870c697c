/* When a heap is full, whether it leaks, which phase is blamed, and what size is advised. */
#include "unit.h"

#include "analysis/problems/heap.h"
#include "analysis/problems/operations.h"
#include "samples.h"
#include "views/words/collections.h"

#define MB (INT64_C(1) << 20)
#define G1 "G1 Evacuation Pause"
#define FAILED "Allocation Failure"

static enum fullness leave(struct heap_watch *heap, enum collection_kind kind, const char *cause,
			   int64_t percent)
{
	heap_observe(heap, &(struct collection){.kind = kind,
						.cause = cause,
						.heap_after_bytes = percent * MB,
						.heap_max_bytes = 100 * MB});
	return heap->fullness;
}

TEST(one_full_collection_tells_and_three_others_do)
{
	struct heap_watch heap = {0};

	assert_int_equal(leave(&heap, COLLECTION_FULL, FAILED, 80), HEAP_IS_FULL);
	assert_int_equal(leave(&heap, COLLECTION_YOUNG, G1, 97), HEAP_IS_FULL);
	assert_int_equal(heap.use.live_bytes, 80 * MB);
	assert_int_equal(leave(&heap, COLLECTION_YOUNG, G1, 40), HEAP_HAS_ROOM);
	heap = (struct heap_watch){0};
	assert_int_equal(leave(&heap, COLLECTION_YOUNG, G1, 85), HEAP_MAY_BE_FULL);
	assert_int_equal(leave(&heap, COLLECTION_YOUNG, G1, 85), HEAP_MAY_BE_FULL);
	assert_int_equal(leave(&heap, COLLECTION_YOUNG, G1, 85), HEAP_IS_FULL);
}

TEST(garbage_in_the_old_generation_is_no_live_data)
{
	struct heap_watch heap = {0};

	for (int percent = 80; percent < 95; percent++)
		assert_int_equal(leave(&heap, COLLECTION_YOUNG, FAILED, percent), HEAP_HAS_ROOM);
}

static enum fullness mark_in_turn(int64_t percent, int young_in_each)
{
	struct heap_watch heap = {0};

	for (int cycle = 0; cycle < 5; cycle++) {
		for (int i = 0; i < young_in_each; i++)
			leave(&heap, COLLECTION_YOUNG, G1, percent);
		leave(&heap, COLLECTION_REMARK, NULL, 99);
	}
	return heap.fullness;
}

TEST(a_collector_that_never_rests_has_a_full_heap_from_60_percent)
{
	struct heap_watch forced = {0}, requested = {0};

	assert_int_equal(mark_in_turn(68, 3), HEAP_IS_FULL);
	assert_int_not_equal(mark_in_turn(68, 9), HEAP_IS_FULL);
	assert_int_equal(mark_in_turn(50, 3), HEAP_HAS_ROOM);
	for (int i = 0; i < 3; i++) {
		leave(&forced, COLLECTION_FULL, "Ergonomics", 66);
		leave(&requested, COLLECTION_FULL, "System.gc()", 66);
	}
	assert_int_equal(forced.fullness, HEAP_IS_FULL);
	assert_int_equal(requested.fullness, HEAP_HAS_ROOM);
}

TEST(zgc_goes_by_what_it_marked)
{
	struct collection cycle = {.kind = COLLECTION_CYCLE,
				   .heap_after_bytes = 100 * MB,
				   .heap_max_bytes = 100 * MB,
				   .live_bytes = 43 * MB};
	struct heap_watch heap = {0};

	for (int i = 0; i < 9; i++) {
		heap_observe(&heap, &cycle);
		assert_int_equal(heap.fullness, HEAP_HAS_ROOM);
		cycle.live_bytes = 0;
	}
}

/* Live data rises from 70% by 0.2% a collection, until `top`. */
static enum live_data trend_after(int collections, int64_t top)
{
	struct heap_watch heap = {0};

	for (int i = 0; i < collections; i++)
		leave(&heap, COLLECTION_FULL, FAILED, MIN(70 + i / 5, top));
	assert_int_equal(heap.fullness, HEAP_IS_FULL);
	return heap.use.trend;
}

TEST(a_leak_keeps_growing_and_a_warm_up_stops)
{
	assert_int_equal(trend_after(120, 99), LIVE_DATA_GROWING);
	assert_int_equal(trend_after(1000, 85), LIVE_DATA_STEADY);
	assert_int_equal(trend_after(4, 99), LIVE_DATA_UNKNOWN);
}

static const char *blamed(int busy, int64_t queued_ms, struct gc_phase_time first,
			  struct gc_phase_time second)
{
	struct gc_phase_time phases[] = {{first.phase, first.ns * NS_PER_MS},
					 {second.phase, second.ns * NS_PER_MS}};
	struct collection gc = {COLLECTION_YOUNG, .workers = 8, .busy_workers = busy,
				.phases = phases, .phase_count = 2};
	struct episode episode;

	episode_init(&episode, &sample_jvm, KIND_OF_PAUSES);
	episode.gc = &gc;
	episode.cause_ns[CAUSE_RUNQUEUE] = queued_ms * NS_PER_MS;
	episode.work_ns = (first.ns + second.ns - queued_ms) * NS_PER_MS;
	struct charge charge;

	operation_charge(&charge, &episode, 0, 0);
	return charge.subject;
}

#define PHASE(name, ms) ((struct gc_phase_time){GC_##name, ms})

TEST(the_phase_to_blame)
{
	assert_string_equal(blamed(1, 0, PHASE(IDLE, 70), PHASE(COPY, 10)), "idle");
	assert_string_equal(blamed(1, 40, PHASE(IDLE, 70), PHASE(COPY, 10)), "idle");
	assert_string_equal(blamed(3, 40, PHASE(IDLE, 50), PHASE(COPY, 30)), "copy");
	assert_false(is_curable_phase(blamed(8, 29, PHASE(THREAD_STACKS, 30), PHASE(COPY, 1))));
	assert_string_equal(blamed(8, 0, PHASE(COPY, 70), PHASE(REFERENCES, 20)), "references");
	assert_string_equal(blamed(8, 0, PHASE(COPY, 200), PHASE(REFERENCES, 6)), "copy");
	assert_true(is_curable_phase(blamed(8, 0, PHASE(THREAD_STACKS, 30), PHASE(COPY, 1))));
	assert_false(is_curable_phase(blamed(8, 0, PHASE(THREAD_STACKS, 2), PHASE(COPY, 1))));
}

static void expect_advice(int64_t heap_mb, int64_t limit_mb, const char *expected)
{
	struct jvm_info jvm = {.memory_limit_bytes = limit_mb * MB};
	struct text advice = {0};

	advise_on_full_heap(&advice, &(struct diagnosis){&jvm, .heap.max_bytes = heap_mb * MB},
			    NULL);
	assert_contains(advice.data, expected);
	text_free(&advice);
}

TEST(the_heap_that_is_advised_fits_the_memory_limit)
{
	expect_advice(1024, 0, "raise -Xmx to 2048 MB or more");
	expect_advice(1024, 4096, "raise -Xmx to 2048 MB, which");
	expect_advice(1024, 2048, "raise -Xmx to 1536 MB, which");
	expect_advice(1536, 2048, "limit from 2048 to 4096 MB, and only then -Xmx to 3072 MB");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_full_collection_tells_and_three_others_do),
		cmocka_unit_test(garbage_in_the_old_generation_is_no_live_data),
		cmocka_unit_test(a_collector_that_never_rests_has_a_full_heap_from_60_percent),
		cmocka_unit_test(zgc_goes_by_what_it_marked),
		cmocka_unit_test(a_leak_keeps_growing_and_a_warm_up_stops),
		cmocka_unit_test(the_phase_to_blame),
		cmocka_unit_test(the_heap_that_is_advised_fits_the_memory_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
