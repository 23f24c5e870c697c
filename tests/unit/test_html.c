#include <string.h>

#include "samples.h"
#include "unit.h"
#include "views/html/detail.h"
#include "views/html/html.h"
#include "views/html/shortlist.h"

#define SIZE_LIMIT 10000000

static struct arena arena;
static struct captured out;
static struct sink *view;

static int set_up(void **state UNUSED)
{
	capture_open(&out);
	view = html_view_new(&out.file);
	sample_start(view);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	html_view_free(view);
	arena_free(&arena);
	free(out.text);
	return 0;
}

static void send(int64_t begin_ns, int64_t delay_ns, enum cause cause, const char *name,
		 size_t threads)
{
	view->episode(view, sample_safepoint(&arena, begin_ns, delay_ns, cause, name, threads));
	arena_reset(&arena);
}

static void end(void)
{
	capture_end(&out, view, &(struct summary){.duration_ns = NS_PER_S});
}

TEST(names_cannot_end_the_script)
{
	send(0, NS_PER_S, CAUSE_RUNNING, HOSTILE_NAME, 1);
	end();
	assert_int_equal(count_occurrences(out.text, "</script>"), 2);
	assert_null(strstr(out.text, "<img"));
	assert_null(strstr(out.text, "<!--"));
	assert_contains(out.text, "\"name\":\"\\u003c/script>\\u003cimg src=x onerror=alert(1)>");
}

TEST(cycles_are_in_the_heap_chart_however_many)
{
	struct collection cycle = no_collection;

	cycle.kind = COLLECTION_CYCLE;
	cycle.heap_after_bytes = 90 << 20;
	cycle.live_bytes = 70 << 20;
	for (int64_t second = 1; second <= 10000; second++)
		view->cycle(view, &(struct jvm_info){.id = 7}, second * NS_PER_S, &cycle);
	end();
	assert_contains(out.text, "\"cycles\":[[1000000,70,7],[5000000,70,7],");
	assert_contains(out.text, ",[9997000000,70,7]]");
}

TEST(a_rare_cause_keeps_its_detail_among_slower_ones)
{
	send(0, 3 * NS_PER_MS, CAUSE_PAGE_FAULT, "rare", 1);
	for (int i = 0; i < 9000; i++)
		send(i * NS_PER_S, NS_PER_S + i, CAUSE_RUNQUEUE, i == 8990 ? "late" : "common", 4);
	send(0, 4 * NS_PER_MS, CAUSE_RUNQUEUE, "milder", 4);
	end();
	assert_non_null(strstr(out.text, "\"name\":\"rare\""));
	assert_non_null(strstr(out.text, "\"name\":\"late\""));
	assert_null(strstr(out.text, "\"name\":\"milder\""));
	assert_in_range(out.length, SHORTLIST_BYTES * 9 / 10, SHORTLIST_BYTES * 13 / 10);
}

TEST(slow_episodes_keep_their_verdicts_before_ordinary_ones_keep_anything)
{
	for (int i = 0; i < 100; i++) {
		struct episode *ordinary =
			sample_safepoint(&arena, i, 9, CAUSE_IO, "ordinary", 300);

		ordinary->abnormal = false;
		view->episode(view, ordinary);
	}
	for (int i = 0; i < 500; i++)
		send(i * NS_PER_S, NS_PER_S + i, CAUSE_RUNQUEUE, "slow", 300);
	end();
	assert_int_equal(count_occurrences(out.text, "\"text\":\"\\\"slow"), 500);
	assert_null(strstr(out.text, "\"name\":\"ordinary\""));
	assert_in_range(count_occurrences(out.text, "\"timeline\":{"), 20, 499);
}

TEST(the_culprit_keeps_its_lane_among_thousands)
{
	send(0, NS_PER_S, CAUSE_RUNNING, "culprit", 2000);
	end();
	assert_non_null(strstr(out.text, "\"laneCount\":2001,\"lanes\":[{\"tid\":100,"));
	assert_non_null(strstr(out.text, "]},{\"tid\":2100,\"name\":\"culprit\""));
	assert_int_equal(count_occurrences(out.text, "\"intervals\":"), DETAIL_MAX_LANES);
}

TEST(the_overview_stays_bounded_and_keeps_the_worst)
{
	struct episode *safepoint = sample_safepoint(&arena, 0, 1, CAUSE_RUNNING, "worker", 1);
	const int64_t count = 3 * OVERVIEW_MAX_POINTS + 1, worst = 77777;
	struct overview overview = {0};

	for (int64_t i = 1; i <= count; i++) {
		safepoint->total_ns = i == worst ? NS_PER_S : 1000 + i % 7;
		overview_add(&overview, safepoint);
	}
	assert_int_equal(overview.merges, 2);
	assert_int_equal(overview.points.count, howmany(count, 4));
	assert_int_equal(overview.points.items[(worst - 1) / 4].number, worst);
	overview_free(&overview);
	end();
}

TEST(the_largest_overview_fits_the_size_limit)
{
	struct episode *safepoint =
		sample_safepoint(&arena, 0, 20 * NS_PER_S, CAUSE_THROTTLED, "worker", 300);
	const size_t room_for_lists = 2200 << 10;

	for (int i = 0; i < OVERVIEW_MAX_POINTS; i++) {
		safepoint->lost_ns = safepoint->total_ns;
		safepoint->begin_ns += 30 * NS_PER_S;
		view->episode(view, safepoint);
	}
	end();
	assert_in_range(out.length, 0, SIZE_LIMIT - room_for_lists);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(names_cannot_end_the_script),
		CASE(cycles_are_in_the_heap_chart_however_many),
		CASE(a_rare_cause_keeps_its_detail_among_slower_ones),
		CASE(slow_episodes_keep_their_verdicts_before_ordinary_ones_keep_anything),
		CASE(the_culprit_keeps_its_lane_among_thousands),
		CASE(the_overview_stays_bounded_and_keeps_the_worst),
		CASE(the_largest_overview_fits_the_size_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
