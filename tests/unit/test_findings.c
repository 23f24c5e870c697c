#include <string.h>

#include "analysis/findings/findings.h"
#include "base/vec.h"
#include "unit.h"
#include "views/words/findings.h"

#define START_NS (1000 * NS_PER_S)

struct fixture {
	struct sink sink;
	struct arena arena;
	VEC(struct finding *) found;
	struct findings *findings;
	struct jvm_info jvm;
	const struct collection *gc; /* of every episode */
	int64_t claimed_ns[PROBLEM_COUNT];
	struct text words;
};

static struct fixture it;

static void keep(struct sink *sink UNUSED, const struct finding *finding)
{
	*vec_push(&it.found) = finding_copy(&it.arena, finding);
}

static void keep_claim(struct sink *sink UNUSED, const struct claim *claim)
{
	it.claimed_ns[claim->problem] += claim->ns;
}

static void send(int64_t at_ns, struct event event)
{
	event.time_ns = START_NS + at_ns;
	findings_event(it.findings, event.type == EVENT_TICK ? NULL : &it.jvm, &event, START_NS);
}

static void finish(int64_t at_ns)
{
	send(at_ns, (struct event){.type = EVENT_JVM_GONE});
}

static void send_episode(enum episode_kind kind, const char *operation, int64_t begin_ns,
			 int64_t total_ns)
{
	struct episode episode;

	episode_init(&episode, &it.jvm, kind);
	episode.operation = operation;
	episode.has_begin = episode.complete = true;
	episode.begin_ns = begin_ns;
	episode.total_ns = episode.lost_ns = episode.longest_ns = total_ns;
	episode.requester = (struct requester){.tid = 7, .thread = "profiler"};
	episode.gc = it.gc;
	findings_episode(it.findings, &episode);
}

static void pause_for(const char *operation, int64_t begin_ns, int64_t total_ns)
{
	send_episode(KIND_SAFEPOINT, operation, begin_ns, total_ns);
}

/* As the JSON has it. Its `name` is NULL if it has none. */
static struct figure figure(size_t index, const char *name)
{
	struct figure next;

	assert_true(index < it.found.count);
	for (size_t position = 0; finding_next_figure(it.found.items[index], &position, &next);)
		if (!strcmp(next.name, name))
			return next;
	return (struct figure){.value = NS_UNKNOWN};
}

/* Of the latest finding. */
static const char *words(void (*write)(struct text *, const struct finding *))
{
	assert_true(it.found.count);
	text_clear(&it.words);
	write(&it.words, *vec_last(&it.found));
	return text_str(&it.words);
}

static bool advises(const char *part)
{
	return strstr(words(words_finding_advice), part);
}

static void start_again(void)
{
	send(0, (struct event){.type = EVENT_JVM});
}

static void assert_only(const char *kind)
{
	assert_int_equal(it.found.count, 1);
	assert_string_equal(it.found.items[0]->kind, kind);
}

static void set_flag(const char *name, int64_t value)
{
	it.jvm.flags =
		arena_copy(&it.arena, &(struct jvm_flag){name, value}, 1, sizeof(struct jvm_flag));
	it.jvm.flag_count = 1;
}

static int set_up(void **state UNUSED)
{
	it = (struct fixture){.sink = {.finding = keep, .claim = keep_claim},
			      .jvm = {.id = 1, .feature = 21}};
	it.findings = findings_new(&it.sink);
	send(0, (struct event){.type = EVENT_JVM});
	return 0;
}

static int tear_down(void **state UNUSED)
{
	findings_free(it.findings);
	vec_free(&it.found);
	text_free(&it.words);
	arena_free(&it.arena);
	return 0;
}

static void invalidate(int64_t at_ns, int64_t methods, bool dependencies_known)
{
	send(at_ns + 50 * NS_PER_MS, (struct event){.type = EVENT_INVALIDATED,
						    .invalidated = {START_NS + at_ns,
								    methods,
								    dependencies_known,
								    {100, NS_PER_S}}});
}

TEST(an_invalidation_meets_its_pause_in_either_order)
{
	invalidate(NS_PER_S + 1, 5000, false);
	pause_for("RedefineClasses", NS_PER_S, 90 * NS_PER_MS);
	pause_for("RedefineClasses", 2 * NS_PER_S, 10 * NS_PER_MS);
	invalidate(2 * NS_PER_S + 1, 3, true);
	send(31 * NS_PER_S,
	     (struct event){.type = EVENT_COMPILED, .compiled = {4100, 9 * NS_PER_S}});
	send(99 * NS_PER_S,
	     (struct event){.type = EVENT_COMPILED, .compiled = {9999, 99 * NS_PER_S}});
	finish(100 * NS_PER_S);
	assert_only("mass-deoptimization");
	assert_string_equal(figure(0, "scope").text, "all");
	assert_int_equal(figure(0, "methods").value, 5003);
	assert_int_equal(figure(0, "pause_ns").value, 100 * NS_PER_MS);
	assert_int_equal(figure(0, "recompiled").value, 4000);
	assert_int_equal(figure(0, "recompile_ns").value, 8 * NS_PER_S);
	assert_int_equal(figure(0, "recompile_window_ns").value, 30 * NS_PER_S);
	assert_int_equal(it.claimed_ns[PROBLEM_MASS_DEOPTIMIZATION], 90 * NS_PER_MS);
}

TEST(other_operations_and_a_few_dependents_are_no_mass_deoptimization)
{
	pause_for("Deoptimize", NS_PER_S, NS_PER_MS);
	invalidate(NS_PER_S + 1, 5000, false);
	pause_for("RedefineClasses", 2 * NS_PER_S, NS_PER_MS);
	invalidate(2 * NS_PER_S + 1, 20, true);
	finish(3 * NS_PER_S);
	assert_int_equal(it.found.count, 0);
	assert_int_equal(it.claimed_ns[PROBLEM_MASS_DEOPTIMIZATION], 0);
}

static void unload(int64_t at_ns, int64_t loaders, int64_t per_loader_ns)
{
	pause_for("G1PauseRemark", at_ns, loaders * per_loader_ns + 5 * NS_PER_MS);
	send(at_ns, (struct event){.type = EVENT_UNLOADED,
				   .unloaded = {START_NS + at_ns + 1, loaders, loaders,
						loaders * per_loader_ns, NS_PER_MS, 0}});
}

TEST(a_steady_cost_per_loader_is_not_called_growing)
{
	unload(NS_PER_S, 2000, 5000);
	unload(2 * NS_PER_S, 20000, 5000);
	finish(3 * NS_PER_S);
	assert_only("class-unloading");
	assert_int_equal(figure(0, "loaders").value, 22000);
	assert_int_equal(figure(0, "per_loader_ns").value, 5000);
	assert_int_equal(figure(0, "code_ns").value, 2 * NS_PER_MS);
	assert_int_equal(figure(0, "other_ns").value, 8 * NS_PER_MS);
	assert_null(figure(0, "growth").name);
	assert_int_equal(it.claimed_ns[PROBLEM_CLASS_UNLOADING], 112 * NS_PER_MS);
}

TEST(a_cost_per_loader_that_grows_is_named)
{
	unload(NS_PER_S, 2000, 5000);
	unload(2 * NS_PER_S, 20000, 50000);
	finish(9 * NS_PER_S);
	assert_non_null(
		strstr(words(words_finding), "5.00 us each for 2000, 50.0 us each for 20000"));
}

TEST(zgc_is_not_advised_for_a_full_heap)
{
	struct collection gc = no_collection;

	set_flag("UseZGC", false);
	it.gc = &gc;
	gc.kind = COLLECTION_FULL;
	gc.heap_max_bytes = 100 << 20;
	for (int live = 20; live <= 95; live += 75) {
		gc.heap_after_bytes = live << 20;
		start_again();
		unload(NS_PER_S, 2000, 5000);
		finish(2 * NS_PER_S);
		assert_true(advises("Reuse class loaders"));
		assert_int_equal(advises("ZGC"), live == 20);
	}
}

TEST(a_logged_round_of_unloading_is_charged_to_the_pause_that_follows)
{
	it.jvm.from_log = true;
	send(NS_PER_S, (struct event){.type = EVENT_LOG_UNLOADING,
				      .log_unloading = {.total_ns = 30 * NS_PER_MS,
							.quiesce_ns = NS_UNKNOWN,
							.scan_ns = 30 * NS_PER_MS,
							.loaders = 300,
							.classes = 600}});
	pause_for("global", NS_PER_S - 35 * NS_PER_MS, 40 * NS_PER_MS);
	pause_for("scavenge", 2 * NS_PER_S, 50 * NS_PER_MS);
	finish(3 * NS_PER_S);
	assert_only("class-unloading");
	assert_int_equal(figure(0, "pause_ns").value, 40 * NS_PER_MS);
	assert_int_equal(figure(0, "other_ns").value, 10 * NS_PER_MS);
	assert_int_equal(figure(0, "per_loader_ns").value, 100 * NS_PER_US);
	assert_null(figure(0, "quiesce_ns").name);
	assert_null(figure(0, "code_ns").name);
	assert_int_equal(it.claimed_ns[PROBLEM_CLASS_UNLOADING], 30 * NS_PER_MS);
}

static void load(int64_t at_ns, int64_t classes, bool launched)
{
	send(at_ns, (struct event){.type = EVENT_LOADING,
				   .loading = {.launched = launched,
					       .loaded = classes,
					       .shared = 10,
					       .total_ns = classes * 100 * NS_PER_US}});
}

TEST(a_running_jvm_is_charged_only_for_what_it_loads_in_the_trace)
{
	it.sink.wishes.endless = true;
	load(0, 20000, false);
	load(5 * NS_PER_S, 20010, false);
	send(10 * NS_PER_S, (struct event){.type = EVENT_TICK});
	assert_int_equal(it.found.count, 0);
	load(15 * NS_PER_S, 25010, false);
	finish(16 * NS_PER_S);
	assert_only("class-loading");
	assert_int_equal(figure(0, "classes").value, 5000);
}

TEST(a_launched_jvm_always_reports_its_start)
{
	load(0, 10, true);
	finish(NS_PER_S);
	assert_only("class-loading");
	assert_int_equal(figure(0, "shared_percent").value, 100);
	assert_string_equal(words(words_finding_advice), "");
}

/* The advice for a JVM of that release that has loaded 3,000 classes since its start. */
static const char *start_up_advice(int32_t feature, int64_t shared)
{
	it.jvm.feature = feature;
	start_again();
	send(0, (struct event){.type = EVENT_LOADING,
			       .loading = {.launched = true, .loaded = 3000, .shared = shared}});
	finish(NS_PER_S);
	return words(words_finding_advice);
}

TEST(an_archive_is_advised_only_in_a_way_that_the_release_accepts)
{
	assert_non_null(strstr(start_up_advice(8, 0), "-Xshare:auto"));
	assert_string_equal(start_up_advice(8, 500), "");
	assert_non_null(strstr(start_up_advice(11, 500), "-XX:SharedClassListFile"));
	assert_null(strstr(start_up_advice(17, 0), "-XX:"));
	assert_non_null(strstr(start_up_advice(17, 500), "JARs: one run with -XX:ArchiveClasses"));
	assert_non_null(strstr(start_up_advice(25, 500), "JARs: one run with -XX:AOTCacheOutput"));
}

TEST(no_archive_is_advised_where_cds_cannot_work)
{
	set_flag("UseCompressedOops", false);
	assert_null(strstr(start_up_advice(8, 0), "-Xshare"));
	assert_null(strstr(start_up_advice(11, 0), "-Xshare"));
	assert_non_null(strstr(start_up_advice(17, 0), "-Xshare:dump"));
}

/* The counters of java -version on JDK 11. */
TEST(no_part_of_class_loading_exceeds_the_whole)
{
	send(0, (struct event){.type = EVENT_LOADING,
			       .loading = {.launched = true,
					   .loaded = 366,
					   .total_ns = 9090 * NS_PER_US,
					   .link_ns = 4020 * NS_PER_US,
					   .initialize_ns = 5070 * NS_PER_US,
					   .boot_ns = 15600 * NS_PER_US}});
	finish(NS_PER_S);
	assert_int_equal(figure(0, "total_ns").value, 15600 * NS_PER_US);
	assert_int_equal(figure(0, "load_ns").value, 6510 * NS_PER_US);
	assert_false(advises("initialisers"));
}

static void run_in_tier3(int seconds, int32_t contended, bool code_cache_full)
{
	const struct tier3_method method = {"Ledger.sum", 45, contended, contended ? 2 : 1, false};

	for (int i = 1; i <= seconds; i++)
		send(i * NS_PER_S, (struct event){.type = EVENT_TIERS,
						  .tiers = {60, code_cache_full, &method, 1}});
	finish(seconds * NS_PER_S);
}

TEST(warm_up_is_no_contention)
{
	run_in_tier3(20, 40, false);
	assert_int_equal(it.found.count, 0);
}

TEST(one_cpu_is_no_contention)
{
	set_flag("TieredStopAtLevel", 3);
	run_in_tier3(60, 0, false);
	assert_int_equal(it.found.count, 0);
}

TEST(a_method_that_stays_for_long_is_reported_without_a_reason)
{
	run_in_tier3(40, 40, false);
	assert_only("tier3-contention");
	assert_string_equal(figure(0, "reason").text, "unknown");
}

TEST(jdk_8_is_not_sent_to_tools_that_it_lacks)
{
	it.jvm.feature = 8;
	run_in_tier3(40, 40, false);
	assert_false(advises("-Xlog"));
	assert_false(advises("Compiler.queue"));
}

TEST(a_full_code_cache_is_a_reason)
{
	run_in_tier3(3, 40, true);
	assert_string_equal(figure(0, "reason").text, "code-cache-full");
	assert_int_equal(figure(0, "cpu_percent").value, 75);
}

static void storm(int64_t begin_ns, int count)
{
	for (int i = 0; i < count; i++)
		pause_for("ThreadDump", begin_ns + i * NS_PER_MS, 100 * NS_PER_US);
}

TEST(a_storm_is_counted_to_its_first_and_last_safepoint)
{
	pause_for("Cleanup", 10 * NS_PER_MS, NS_PER_US);
	storm(NS_PER_S, 2015);
	finish(9 * NS_PER_S);
	assert_only("safepoint-storm");
	assert_int_equal(it.found.items[0]->begin_ns, NS_PER_S);
	assert_int_equal(figure(0, "safepoints").value, 2015);
	assert_int_equal(figure(0, "requested").value, 2015);
	assert_int_equal(figure(0, "total_ns").value, 201500 * NS_PER_US);
	assert_string_equal(figure(0, "thread").text, "profiler");
}

TEST(an_endless_sink_hears_of_a_storm_once_while_the_jvm_lives)
{
	it.sink.wishes.endless = true;
	storm(NS_PER_S, 500);
	send(10 * NS_PER_S, (struct event){.type = EVENT_TICK});
	assert_only("safepoint-storm");
	finish(30 * NS_PER_S);
	assert_only("safepoint-storm");
}

TEST(a_storm_gets_the_advice_for_its_operation)
{
	static const char *const cases[][2] = {
		{"CollectForMetadataAllocation", "Metaspace"},
		{"PrintMetadata", "Find what asks"},
		{"G1IncCollectionPause", "young generation"},
		{"ParallelGCFailedAllocation", "young generation"},
		{"SerialCollectForAllocation", "young generation"},
		{"ZMarkEndYoung", "The collector asks for these itself"},
		{"XRelocateStart", "The collector asks for these itself"},
		{"ZOperation", "The collector asks for these itself"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		start_again();
		for (int j = 0; j < 100; j++)
			pause_for(cases[i][0], j * (2 * NS_PER_MS), NS_PER_MS);
		finish(NS_PER_S);
		assert_int_equal(it.found.count, i + 1);
		assert_true(advises(cases[i][1]));
	}
}

TEST(nobody_is_sent_to_find_what_the_vm_asks_for_itself)
{
	for (int i = 0; i < 100; i++)
		pause_for("G1PauseRemark", i * (2 * NS_PER_MS), NS_PER_MS);
	finish(NS_PER_S);
	assert_only("safepoint-storm");
	assert_false(advises("Find what asks"));
	/* Collections are charged to what causes them. */
	assert_int_equal(it.claimed_ns[PROBLEM_SAFEPOINT_STORM], 0);
}

TEST(each_kind_of_episode_has_storms_of_its_own)
{
	for (int i = 0; i < 66000; i++) {
		send_episode(KIND_HANDSHAKE, "CloseScopedMemory", i * (60 * NS_PER_US),
			     20 * NS_PER_US);
		if (i % 1000 == 0)
			pause_for("ThreadDump", i * (60 * NS_PER_US), NS_PER_MS);
	}
	finish(4 * NS_PER_S);
	assert_only("handshake-storm");
	assert_int_equal(figure(0, "handshakes").value, 66000);
	assert_null(figure(0, "safepoints").name);
	assert_true(advises("Arena.ofConfined"));
	assert_int_equal(it.claimed_ns[PROBLEM_HANDSHAKE_STORM], 66000 * (20 * NS_PER_US));
}

/* Bursts of two operations, long and short, with unloading and redefinitions among them. */
static void play_a_busy_minute(uint64_t seed, bool is_endless)
{
	int64_t next_tick_ns = 0;

	it.sink.wishes.endless = is_endless;
	memset(it.claimed_ns, 0, sizeof(it.claimed_ns));
	start_again();
	for (int64_t now_ns = 0; now_ns < 60 * NS_PER_S;) {
		seed = seed * 6364136223846793005 + 1442695040888963407;

		unsigned dice = seed >> 40;

		for (; next_tick_ns <= now_ns; next_tick_ns += 50 * NS_PER_MS)
			send(next_tick_ns, (struct event){.type = EVENT_TICK});
		if (dice % 1009 == 0) {
			unload(now_ns, dice % 500, 10 * NS_PER_US);
		} else if (dice % 1013 == 0) {
			pause_for("RedefineClasses", now_ns, 9 * NS_PER_MS);
			invalidate(now_ns + 1, dice % 400, true);
		} else {
			pause_for(dice % 9 ? "ThreadDump" : "FindDeadlocks", now_ns, dice % 400000);
		}
		now_ns += dice % 397 ? 11 * NS_PER_MS : dice % 4000 * NS_PER_MS;
	}
	finish(65 * NS_PER_S);
}

TEST(claims_do_not_depend_on_how_often_findings_are_reported)
{
	int64_t once_ns[PROBLEM_COUNT], sum_ns[PROBLEM_COUNT] = {0};

	for (uint64_t seed = 1; seed <= 20; seed++) {
		play_a_busy_minute(seed, false);
		memcpy(once_ns, it.claimed_ns, sizeof(once_ns));
		play_a_busy_minute(seed, true);
		assert_memory_equal(once_ns, it.claimed_ns, sizeof(once_ns));
		for (size_t i = 0; i < PROBLEM_COUNT; i++)
			sum_ns[i] += once_ns[i];
	}
	assert_true(sum_ns[PROBLEM_SAFEPOINT_STORM] && sum_ns[PROBLEM_CLASS_UNLOADING] &&
		    sum_ns[PROBLEM_MASS_DEOPTIMIZATION]);
}

TEST(a_few_long_or_many_tiny_safepoints_are_no_storm)
{
	for (int i = 0; i < 100; i++)
		pause_for("G1CollectForAllocation", i * (100 * NS_PER_MS), 30 * NS_PER_MS);
	for (int i = 0; i < 1000; i++)
		pause_for("FindDeadlocks", 20 * NS_PER_S + i * (10 * NS_PER_MS), 15 * NS_PER_US);
	finish(40 * NS_PER_S);
	assert_int_equal(it.found.count, 0);
}

#define FINDINGS_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		FINDINGS_TEST(an_invalidation_meets_its_pause_in_either_order),
		FINDINGS_TEST(other_operations_and_a_few_dependents_are_no_mass_deoptimization),
		FINDINGS_TEST(a_steady_cost_per_loader_is_not_called_growing),
		FINDINGS_TEST(a_cost_per_loader_that_grows_is_named),
		FINDINGS_TEST(zgc_is_not_advised_for_a_full_heap),
		FINDINGS_TEST(a_logged_round_of_unloading_is_charged_to_the_pause_that_follows),
		FINDINGS_TEST(a_running_jvm_is_charged_only_for_what_it_loads_in_the_trace),
		FINDINGS_TEST(a_launched_jvm_always_reports_its_start),
		FINDINGS_TEST(an_archive_is_advised_only_in_a_way_that_the_release_accepts),
		FINDINGS_TEST(no_archive_is_advised_where_cds_cannot_work),
		FINDINGS_TEST(no_part_of_class_loading_exceeds_the_whole),
		FINDINGS_TEST(warm_up_is_no_contention),
		FINDINGS_TEST(one_cpu_is_no_contention),
		FINDINGS_TEST(a_method_that_stays_for_long_is_reported_without_a_reason),
		FINDINGS_TEST(jdk_8_is_not_sent_to_tools_that_it_lacks),
		FINDINGS_TEST(a_full_code_cache_is_a_reason),
		FINDINGS_TEST(a_storm_is_counted_to_its_first_and_last_safepoint),
		FINDINGS_TEST(an_endless_sink_hears_of_a_storm_once_while_the_jvm_lives),
		FINDINGS_TEST(a_storm_gets_the_advice_for_its_operation),
		FINDINGS_TEST(nobody_is_sent_to_find_what_the_vm_asks_for_itself),
		FINDINGS_TEST(each_kind_of_episode_has_storms_of_its_own),
		FINDINGS_TEST(claims_do_not_depend_on_how_often_findings_are_reported),
		FINDINGS_TEST(a_few_long_or_many_tiny_safepoints_are_no_storm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
