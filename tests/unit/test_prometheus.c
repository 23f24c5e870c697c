#include "samples.h"
#include "serve/address.h"
#include "unit.h"
#include "views/prometheus/prometheus.h"

#define JVM "{pid=\"42\",main=\"Shop\""

static struct prometheus *view;
static struct arena arena;
static struct text page;
static episode_list still_open;

static int set_up(void **state UNUSED)
{
	view = prometheus_new(false);
	prometheus_jvm(view, &sample_jvm);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	prometheus_free(view);
	arena_free(&arena);
	text_free(&page);
	vec_free(&still_open);
	return 0;
}

static const char *scrape_at(int64_t now_ns)
{
	prometheus_tick(view, now_ns, &(struct summary){.lost_events = 7, .open = still_open}, 0);
	text_clear(&page);
	prometheus_scrape(view, &page);
	return page.data;
}

static struct episode *delayed(int64_t ns)
{
	return sample_safepoint(&arena, NS_PER_S, ns, CAUSE_RUNQUEUE, "worker", 1);
}

TEST(counts_collections_and_keeps_the_live_heap)
{
	struct collection gc = {
		.kind = COLLECTION_YOUNG, .heap_after_bytes = 7, .heap_max_bytes = 90};
	struct episode *pause = delayed(NS_PER_MS);

	assert_null(strstr(scrape_at(0), "whystw_heap_live_bytes{"));
	pause->gc = &gc;
	prometheus_episode(view, pause);
	gc = (struct collection){.kind = COLLECTION_REMARK, .heap_after_bytes = 50};
	prometheus_episode(view, pause);
	assert_contains(scrape_at(0), "whystw_collections_total" JVM ",kind=\"young\"} 1\n");
	assert_contains(page.data, "whystw_collections_total" JVM ",kind=\"full\"} 0\n");
	assert_contains(page.data,
			"collection_seconds_total" JVM ",kind=\"remark\"} 0.001100000\n");
	assert_contains(page.data, "whystw_heap_live_bytes" JVM "} 7\n");
	assert_contains(page.data, "whystw_heap_max_bytes" JVM "} 90\n");
	gc = (struct collection){
		.kind = COLLECTION_CYCLE, .heap_after_bytes = 88, .live_bytes = 30};
	prometheus_cycle(view, &sample_jvm, &gc);
	assert_contains(scrape_at(0), "whystw_heap_live_bytes" JVM "} 30\n");
}

TEST(counts_complete_safepoints_exactly)
{
	struct episode *cut = delayed(NS_PER_S);

	cut->complete = false;
	prometheus_episode(view, cut);
	prometheus_episode(view, delayed(50 * NS_PER_MS));
	prometheus_episode(view, delayed(1001));
	scrape_at(0);
	assert_contains(page.data, "reach_seconds_bucket" JVM ",le=\"0.025\"} 1\n");
	assert_contains(page.data, "reach_seconds_bucket" JVM ",le=\"0.05\"} 2\n");
	assert_contains(page.data, "safepoint_duration_seconds_bucket" JVM ",le=\"0.05\"} 1\n");
	assert_contains(page.data, "safepoint_duration_seconds_sum" JVM "} 0.050201001\n");
	assert_contains(page.data, "delay_seconds_total" JVM
				   ",cause=\"runqueue\",operation=\"ThreadDump\"} 0.050001001\n");
	assert_contains(page.data, "abnormal_total" JVM ",cause=\"runqueue\",work=\"false\"} 1\n");
	assert_contains(page.data, "abnormal_total" JVM ",cause=\"io\",work=\"false\"} 0\n");
	assert_contains(page.data, "incomplete_total" JVM "} 1\n");
	assert_contains(page.data, "\nwhystw_lost_events_total 7\n");
}

TEST(recent_maximum_lasts_longer_than_a_scrape_interval)
{
	const char *sample = "recent_max_delay_seconds" JVM ",cause=\"runqueue\"} 0.080000000\n";

	scrape_at(29 * NS_PER_S);
	prometheus_episode(view, delayed(80 * NS_PER_MS));
	prometheus_episode(view, delayed(3 * NS_PER_MS));
	assert_int_equal(count_occurrences(scrape_at(119 * NS_PER_S), sample), 1);
	assert_null(strstr(scrape_at(120 * NS_PER_S), "recent_max_delay_seconds{"));
}

TEST(open_safepoint_ages_until_it_ends)
{
	struct episode *open = delayed(NS_PER_S), *handshake = delayed(1);

	open->open_ns = NS_PER_S;
	open->complete = false;
	open->stuck = true;
	handshake->kind = KIND_HANDSHAKE;
	*vec_push(&still_open) = open;
	prometheus_episode(view, open);
	prometheus_episode(view, handshake);
	scrape_at(8 * NS_PER_S);
	assert_contains(page.data, "safepoint_open_seconds" JVM "} 7\n");
	assert_contains(page.data, "incomplete_total" JVM "} 0\n");
	assert_contains(page.data, "handshake_duration_seconds_count" JVM "} 1\n");
	assert_contains(page.data, "stuck_seconds" JVM ",kind=\"safepoint\"} 7\n");
	still_open.count = 0;
	prometheus_episode(view, delayed(7 * NS_PER_S));
	scrape_at(9 * NS_PER_S);
	assert_contains(page.data, "safepoint_open_seconds" JVM "} 0\n");
	assert_contains(page.data, "safepoint_duration_seconds_count" JVM "} 1\n");
}

TEST(problems_add_up_over_reviews_and_only_held_time_is_lost)
{
	const struct problem found[] = {{PROBLEM_NEIGHBOUR, .ns = NS_PER_S, .subject = "Hog"}};
	const struct diagnosis review = {&sample_jvm, .problems = found, .problem_count = 1};
	struct episode *pause = delayed(71 * NS_PER_MS);

	pause->held_ns = pause->lost_ns = NS_PER_MS;
	prometheus_episode(view, pause);
	prometheus_review(view, &review);
	prometheus_review(view, &review);
	assert_contains(scrape_at(0), "problem_seconds_total" JVM ",problem=\"neighbour\"} 2\n");
	assert_contains(page.data, "neighbour_info" JVM ",neighbour=\"Hog\"} 1\n");
	assert_contains(page.data, "max_lost_seconds" JVM ",kind=\"safepoint\"} 0.001000000\n");
	assert_null(strstr(scrape_at(121 * NS_PER_S), "Hog"));
	assert_contains(page.data, "max_lost_seconds" JVM ",kind=\"safepoint\"} 0\n");
	assert_contains(page.data, "lost_seconds_total" JVM ",kind=\"safepoint\"} 0.001000000\n");
}

TEST(series_go_once_they_have_been_scraped)
{
	prometheus_jvm_gone(view, sample_jvm.id);
	assert_non_null(strstr(scrape_at(PROMETHEUS_LONGEST_STAY_NS - 2), JVM));
	assert_null(strstr(scrape_at(PROMETHEUS_LONGEST_STAY_NS - 1), JVM));
}

TEST(series_stay_for_a_second_scraper)
{
	prometheus_jvm_gone(view, sample_jvm.id);
	scrape_at(1);
	assert_non_null(strstr(scrape_at(PROMETHEUS_SHORTEST_STAY_NS - 1), JVM));
	assert_null(strstr(scrape_at(PROMETHEUS_SHORTEST_STAY_NS), JVM));
}

TEST(series_of_files_stay_and_make_up_no_pid)
{
	const struct jvm_info logged = {.id = 1, .from_log = true};

	prometheus_free(view);
	view = prometheus_new(true);
	prometheus_jvm(view, &logged);
	prometheus_jvm_gone(view, logged.id);
	assert_contains(scrape_at(2 * PROMETHEUS_LONGEST_STAY_NS), "whystw_jvm_info{pid=\"\"} 1\n");
}

TEST(a_reused_pid_makes_no_second_series)
{
	struct jvm_info again = sample_jvm;

	again.id = 2;
	prometheus_jvm_gone(view, sample_jvm.id);
	prometheus_jvm(view, &again);
	assert_int_equal(count_occurrences(scrape_at(1000 * NS_PER_S), "whystw_jvm_info{"), 1);
}

TEST(label_sets_are_bounded)
{
	struct episode *safepoint = delayed(1);

	for (int i = 0; i < 1000; i++) {
		struct jvm_info jvm = {.id = 2 + i, .pid = 1000 + i};

		safepoint->operation = arena_printf(&arena, "Op%d", i);
		prometheus_episode(view, safepoint);
		prometheus_jvm(view, &jvm);
		prometheus_jvm_gone(view, jvm.id);
	}
	scrape_at(0);
	assert_int_equal(count_occurrences(page.data, "whystw_jvm_info{"),
			 1 + PROMETHEUS_MAX_EXITED);
	assert_int_equal(count_occurrences(page.data, "whystw_safepoints_total{"),
			 PROMETHEUS_MAX_OPERATIONS + 1);
	assert_contains(page.data, "safepoints_total" JVM ",operation=\"other\"} 968\n");
	assert_null(strstr(scrape_at(PROMETHEUS_LONGEST_STAY_NS), "pid=\"1999\""));
}

TEST(names_stay_inside_their_quotes)
{
	prometheus_jvm(view, &(struct jvm_info){.id = 2, .pid = 7, .main = "a\"} 1\n\\\xff"});
	assert_non_null(
		strstr(scrape_at(0),
		       "\nwhystw_jvm_traced{pid=\"7\",main=\"a\\\"} 1\\\\x0a\\\\\\\\xff\"} 0\n"));
}

TEST(findings_have_a_count_and_an_age)
{
	const struct finding finding = {.jvm = &sample_jvm, .kind = "safepoint-storm"};

	prometheus_finding(view, &finding);
	scrape_at(NS_PER_S);
	prometheus_finding(view, &finding);
	scrape_at(5 * NS_PER_S);
	assert_contains(page.data, "findings_total" JVM ",kind=\"safepoint-storm\"} 2\n");
	assert_contains(page.data, "finding_age_seconds" JVM ",kind=\"safepoint-storm\"} 4\n");
}

TEST(addresses_are_numeric_and_have_a_port)
{
	static const char *const good[][2] = {{"localhost:80", "127.0.0.1:80"},
					      {":9747", "0.0.0.0:9747"},
					      {"[::1]:0", "[::1]:0"}};
	static const char *const bad[] = {"", "9747", "::1:80", "host:80", ":65536", ":-1", ":8x"};
	union address address;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(address_parse(good[i][0], &address), 0);
		text_clear(&page);
		address_format(&page, &address);
		assert_string_equal(page.data, good[i][1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_true(address_parse(bad[i], &address) < 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(counts_collections_and_keeps_the_live_heap),
		CASE(counts_complete_safepoints_exactly),
		CASE(recent_maximum_lasts_longer_than_a_scrape_interval),
		CASE(open_safepoint_ages_until_it_ends),
		CASE(problems_add_up_over_reviews_and_only_held_time_is_lost),
		CASE(series_go_once_they_have_been_scraped),
		CASE(series_stay_for_a_second_scraper),
		CASE(series_of_files_stay_and_make_up_no_pid),
		CASE(a_reused_pid_makes_no_second_series),
		CASE(label_sets_are_bounded),
		CASE(names_stay_inside_their_quotes),
		CASE(findings_have_a_count_and_an_age),
		CASE(addresses_are_numeric_and_have_a_port),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
