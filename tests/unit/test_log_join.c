/* Traced safepoints meet their lines, and never another's. */
#include "analysis/join/log_stage.h"
#include "log_results.h"
#include "unit.h"

#define START_NS (1000 * NS_PER_S)
#define POLL_NS (50 * NS_PER_MS)

/* A JVM with a log, both of which may miss safepoints. */
struct scene {
	int count;
	bool exact;	  /* else as on JDK 8: rounded, and the probes take their own stamps */
	int64_t error_ns; /* of its stamps; 0: it has none */
	int64_t longest_idle_ns;
	bool steady; /* a fixed period, and a log that is longer than the probes by a fixed time */
	bool log_first;
	int unlogged, untraced; /* one in so many */
	bool holes_are_known;
	int altered_from; /* later lines have another total */
	int64_t log_shift_ns;
};

static struct log_results results;
static const struct jvm_info jvm = {.id = 1};
static struct log_stage *stage;
static uint64_t random_state;

static int64_t below(int64_t limit)
{
	return (int64_t)(next_random(&random_state) % (uint64_t)limit);
}

static void send(struct event event)
{
	event.jvm = jvm.id;
	if (event.type == EVENT_LOGGED)
		log_stage_logged(stage, &jvm, &event.logged, START_NS);
	else
		log_stage_event(stage, &jvm, &event, START_NS);
}

static void begin(uint64_t seed)
{
	random_state = seed * 0x9e3779b97f4a7c15;
	log_results_reset(&results);
	stage = log_stage_new(&results.sink);
	send((struct event){.type = EVENT_LOG_FOLLOWED, .log_followed.path = "gc.log"});
}

static void end(void)
{
	send((struct event){.type = EVENT_JVM_GONE});
	log_stage_free(stage);
}

static struct episode make_traced(int64_t begin_ns, int64_t reach_ns, int64_t total_ns)
{
	struct episode traced;

	episode_init(&traced, &jvm, KIND_SAFEPOINT);
	traced.operation = "Op";
	traced.complete = traced.has_begin = true;
	traced.begin_ns = begin_ns;
	traced.reach_ns = reach_ns;
	traced.total_ns = total_ns;
	return traced;
}

static struct event make_line(const struct episode *traced, int64_t since_last_ns)
{
	return (struct event){.type = EVENT_LOGGED,
			      .logged = {.operation = "Op",
					 .complete = true,
					 .reach_ns = traced->reach_ns,
					 .cleanup_ns = NS_UNKNOWN,
					 .leave_ns = NS_UNKNOWN,
					 .total_ns = traced->total_ns,
					 .since_last_ns = since_last_ns,
					 .earliest_ns = NS_UNKNOWN,
					 .latest_ns = NS_UNKNOWN}};
}

struct poll {
	VEC(struct episode) traced;
	VEC(struct event) lines;
	int64_t end_ns;
};

static void deliver(const struct scene *scene, struct poll *poll)
{
	for (int turn = 0; turn < 2; turn++) {
		if (turn == scene->log_first) {
			vec_each(traced, &poll->traced)
				log_stage_traced(stage, traced);
			continue;
		}
		vec_each(line, &poll->lines) {
			if (!scene->error_ns)
				line->logged.latest_ns = START_NS + poll->end_ns;
			send(*line);
		}
	}
	send((struct event){.type = EVENT_TICK, .time_ns = START_NS + poll->end_ns});
	poll->traced.count = poll->lines.count = 0;
	poll->end_ns += POLL_NS;
}

/* Each pair carries its number: the line as its passes, the safepoint as its requester. */
static void add_pair(const struct scene *scene, struct poll *poll, struct episode traced,
		     int64_t idle_ns)
{
	struct event line = make_line(&traced, scene->exact ? idle_ns : NS_UNKNOWN);
	int64_t stamp_ns = START_NS + traced.begin_ns + traced.total_ns + scene->log_shift_ns;

	line.logged.passes = traced.requester.tid;
	if (scene->error_ns) {
		line.logged.earliest_ns = stamp_ns - below(scene->error_ns);
		line.logged.latest_ns = line.logged.earliest_ns + scene->error_ns;
	}
	if (!scene->exact)
		line.logged.total_ns += scene->steady ? 700 + below(200) : below(20000);
	if (scene->altered_from && traced.requester.tid >= scene->altered_from)
		line.logged.total_ns += scene->exact ? 1 : 3 * NS_PER_MS;
	if (!scene->unlogged || below(scene->unlogged))
		*vec_push(&poll->lines) = line;
	else if (scene->holes_are_known)
		send((struct event){.type = EVENT_LOG_GAP, .log_gap.messages = 1});
	if (!scene->untraced || below(scene->untraced))
		*vec_push(&poll->traced) = traced;
	else if (scene->holes_are_known)
		send((struct event){.type = EVENT_LOSS, .loss.events = 1});
}

/* Returns how many were joined. */
static int play(const struct scene *scene, uint64_t seed)
{
	struct poll poll = {.end_ns = POLL_NS};
	int64_t now_ns = 0;
	int joined = 0, previous = 0;

	begin(seed);
	for (int number = 1; number <= scene->count; number++) {
		int64_t idle_ns = 1000 + below(scene->longest_idle_ns);
		/* So few lengths that neighbours often have the same. */
		int64_t total_ns = below(50) ? 10000 + 10 * below(3) : below(5 * NS_PER_MS) + 10000;
		if (scene->steady) {
			idle_ns = scene->longest_idle_ns;
			total_ns = 8000 + below(below(20) ? 400 : 20000);
		}

		struct episode traced = make_traced(now_ns + idle_ns, 2000, total_ns);

		traced.requester.tid = number;
		now_ns += idle_ns + total_ns;
		while (now_ns > poll.end_ns)
			deliver(scene, &poll);
		add_pair(scene, &poll, traced, idle_ns);
	}
	deliver(scene, &poll);
	end();
	vec_free(&poll.traced);
	vec_free(&poll.lines);
	vec_each(each, &results.safepoints) {
		assert_true((*each)->log_followed && (*each)->requester.tid > previous);
		previous = (*each)->requester.tid;
		assert_int_equal((*each)->log_passes, (*each)->log_matched ? previous : 0);
		joined += (*each)->log_matched;
	}
	if (!scene->untraced)
		assert_int_equal(results.safepoints.count, scene->count);
	return joined;
}

static const int64_t stamp_errors[] = {0, 4000, 4 * NS_PER_MS};

TEST(every_line_is_joined_with_any_stamps)
{
	for (uint64_t seed = 1; seed <= 12; seed++) {
		struct scene scene = {.count = 2000,
				      .exact = true,
				      .error_ns = stamp_errors[seed % 3],
				      .longest_idle_ns = seed % 4 ? 100000 : 20 * NS_PER_MS,
				      .log_first = seed > 6};

		assert_true(play(&scene, seed) >= 1999);
		assert_int_equal(results.findings.count, 0);
	}
}

TEST(rounded_lines_are_joined_by_their_stamps_and_order)
{
	for (uint64_t seed = 1; seed <= 12; seed++) {
		struct scene scene = {.count = 2000,
				      .error_ns = stamp_errors[seed % 3],
				      .longest_idle_ns = seed % 4 ? 100000 : 20 * NS_PER_MS,
				      .log_first = seed > 6};

		assert_in_range(play(&scene, seed), 1400, 2000);
		assert_int_equal(results.findings.count, 0);
	}
}

TEST(rounded_lines_closer_than_their_stamps_are_joined_by_their_run)
{
	for (uint64_t seed = 1; seed <= 12; seed++) {
		struct scene scene = {.count = 600,
				      .error_ns = 4 * NS_PER_MS,
				      .longest_idle_ns = NS_PER_MS,
				      .steady = true,
				      .log_first = seed > 6};

		assert_int_equal(play(&scene, seed), 600);
	}
}

TEST(known_holes_cause_no_wrong_join_and_no_finding)
{
	for (uint64_t seed = 1; seed <= 200; seed++) {
		struct scene scene = {.count = 1000,
				      .exact = seed % 2,
				      .error_ns = stamp_errors[seed % 3],
				      .longest_idle_ns = seed % 5 ? 100000 : 20 * NS_PER_MS,
				      .log_first = seed % 7 > 3,
				      .unlogged = 20,
				      .untraced = 20,
				      .holes_are_known = true};

		assert_true(play(&scene, seed) >= (scene.exact ? 800 : 0));
		assert_int_equal(results.findings.count, 0);
	}
}

TEST(unexplained_holes_are_one_finding)
{
	struct scene scene = {.count = 1000,
			      .exact = true,
			      .error_ns = 4000,
			      .longest_idle_ns = NS_PER_MS,
			      .unlogged = 50};
	int joined = play(&scene, 1);

	assert_int_equal(results.findings.count, 1);
	assert_string_equal(results.findings.items[0]->kind, "log-mismatch");
	assert_int_equal(figure_value(results.findings.items[0], "not_logged"), 1000 - joined);

	scene.unlogged = 0;
	scene.untraced = 50;
	joined = play(&scene, 1);
	assert_int_equal(joined, results.safepoints.count);
	assert_int_equal(figure_value(results.findings.items[0], "not_traced"), 1000 - joined);
}

TEST(other_figures_are_a_few_findings)
{
	struct scene scene = {
		.count = 300, .exact = true, .longest_idle_ns = NS_PER_MS, .altered_from = 101};

	assert_true(play(&scene, 1) <= 100);
	assert_int_equal(results.findings.count, 6);
	assert_int_equal(figure_value(results.findings.items[0], "logged_total_ns"),
			 figure_value(results.findings.items[0], "total_ns") + 1);
	assert_int_equal(figure_value(results.findings.items[5], "differing"), 200);
}

TEST(the_log_of_another_run_joins_nothing)
{
	struct scene scene = {.count = 300,
			      .exact = true,
			      .error_ns = 4000,
			      .longest_idle_ns = NS_PER_MS,
			      .log_shift_ns = -60 * NS_PER_S};

	assert_int_equal(play(&scene, 1), 0);
	assert_int_equal(results.findings.count, 1);
	assert_int_equal(figure_value(results.findings.items[0], "joined"), 0);
}

TEST(threads_are_matched_in_the_jvms_namespace)
{
	struct episode traced = make_traced(1000, 500, 900);
	struct event line = make_line(&traced, 10);
	struct episode_thread threads[2];
	const struct logged_thread logged = {
		.tid = 7, .arrive_ns = 400, .poll_kind = POLL_LOOP, .poll_pc = 0xabc};

	episode_thread_init(&threads[0], 7, "namesake");
	episode_thread_init(&threads[1], 4007, "meant");
	threads[0].ns_tid = 3;
	threads[1].ns_tid = 7;
	traced.threads = threads;
	traced.thread_count = 2;
	line.logged.threads = &logged;
	line.logged.thread_count = 1;
	begin(1);
	log_stage_traced(stage, &traced);
	send(line);
	end();
	assert_int_equal(results.safepoints.items[0]->threads[0].logged_arrive_ns, NS_UNKNOWN);
	assert_int_equal(results.safepoints.items[0]->threads[1].logged_arrive_ns, 400);
	assert_string_equal(results.safepoints.items[0]->threads[1].poll_kind, "loop");
}

TEST(waiting_is_bounded_in_time_and_memory)
{
	struct episode traced = make_traced(1000, 500, 900), open = traced;

	begin(1);
	log_stage_traced(stage, &traced);
	open.open_ns = NS_PER_S;
	log_stage_traced(stage, &open);
	assert_int_equal(results.safepoints.count, 1);
	send((struct event){.type = EVENT_TICK, .time_ns = START_NS + 2 * NS_PER_S});
	assert_int_equal(results.safepoints.count, 2);
	for (int i = 0; i < 10000; i++) {
		traced.begin_ns = 3 * NS_PER_S + i * NS_PER_US;
		log_stage_traced(stage, &traced);
	}
	assert_true(results.safepoints.count > 3000);
	end();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_line_is_joined_with_any_stamps),
		cmocka_unit_test(rounded_lines_are_joined_by_their_stamps_and_order),
		cmocka_unit_test(rounded_lines_closer_than_their_stamps_are_joined_by_their_run),
		cmocka_unit_test(known_holes_cause_no_wrong_join_and_no_finding),
		cmocka_unit_test(unexplained_holes_are_one_finding),
		cmocka_unit_test(other_figures_are_a_few_findings),
		cmocka_unit_test(the_log_of_another_run_joins_nothing),
		cmocka_unit_test(threads_are_matched_in_the_jvms_namespace),
		cmocka_unit_test(waiting_is_bounded_in_time_and_memory),
	};

	return cmocka_run_group_tests_name("log join", tests, NULL, NULL);
}
