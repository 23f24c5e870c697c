/* The flight recorder, and the choice of a period, on made-up nights. */
#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/selection.h"
#include "flight/recorder.h"
#include "recording/segments.h"

#define FOLDER "night"
#define WALL_NS (1798848000 * NS_PER_S) /* 2027-01-02T00:00Z, at the JVM's start */
#define BOOT_NS (1000 * NS_PER_S)
#define TICK_NS (50 * NS_PER_MS)
#define HOG "hog"

enum {
	PID = 100,
	VM,
	REQUESTER,
	WORKER,
};

static char directory[] = "/tmp/whystw-test-XXXXXX";

/* One JVM's life, told to whoever listens. */
struct night {
	struct event_sink *listeners[2];
	int64_t now_ns, ticked_ns; /* since the JVM's start */
	uint64_t serial, seed;
};

/* What a view was told. */
struct outcome {
	struct sink sink;
	struct analysis *analysis;
	struct summary summary;
	struct diagnosis diagnosis;
	int64_t p50_ns;
	int64_t slow, blamed; /* the second: on the hog, by a thread with its name */
	uint64_t slow_digest;
};

static void tell(struct night *night, struct event event)
{
	event.jvm = event.type != EVENT_START && event.type != EVENT_TICK &&
		    event.type != EVENT_CPU_USE;
	event.time_ns = BOOT_NS + night->now_ns;
	for (size_t i = 0; i < ARRAY_SIZE(night->listeners) && night->listeners[i]; i++)
		night->listeners[i]->event(night->listeners[i], &event);
}

static void pass_time(struct night *night, int64_t ns)
{
	int64_t until_ns = night->now_ns + ns;

	while (night->ticked_ns + TICK_NS <= until_ns) {
		night->now_ns = night->ticked_ns += TICK_NS;
		tell(night, (struct event){.type = EVENT_TICK});
	}
	night->now_ns = until_ns;
}

static void attach(struct night *night)
{
	static const char *const names[] = {"VM Thread", "requester", "worker"};

	night->serial = 0;
	tell(night, (struct event){EVENT_START,
				   .start = {.wall_ns = WALL_NS + night->now_ns, .live = true}});
	tell(night, (struct event){EVENT_JVM, .info = {.id = 1,
						       .pid = PID,
						       .main = "shop.Checkout",
						       .uptime_origin_ns = BOOT_NS}});
	for (int i = 0; i < (int)ARRAY_SIZE(names); i++)
		tell(night, (struct event){EVENT_THREAD, .thread = {VM + i, VM + i, names[i], !i}});
}

static void detach(struct night *night)
{
	tell(night, (struct event){.type = EVENT_TICK});
	tell(night, (struct event){EVENT_JVM_GONE,
				   .gone = {.serial = night->serial, .throttled_ns = NS_UNKNOWN}});
}

static void switch_in(struct night *night, int32_t tid)
{
	tell(night,
	     (struct event){EVENT_SWITCH_IN, .switch_in = {.tid = tid, .cpu = tid == WORKER}});
}

static void fall_asleep(struct night *night, int32_t tid)
{
	tell(night, (struct event){EVENT_SWITCH_OUT, .switch_out = {.tid = tid,
								    .sleep.kind = SLEEP_FUTEX,
								    .ran_ns = NS_UNKNOWN}});
}

static void wake_up(struct night *night, int32_t tid, int32_t waker)
{
	tell(night, (struct event){EVENT_WAKE, .wake = {tid, waker, .sleep.kind = SLEEP_FUTEX}});
	pass_time(night, 5 * NS_PER_US);
	switch_in(night, tid);
}

/* The worker waits behind a hog for `queued_ns` before it stops. The window stays open. */
static void pause_once(struct night *night, int64_t queued_ns, const struct collection *gc)
{
	struct event_end end = {.id = ++night->serial,
				.operation = gc ? "G1CollectFull" : "ThreadDump"};

	wake_up(night, VM, REQUESTER);
	end.begin_ns = BOOT_NS + night->now_ns;
	tell(night, (struct event){EVENT_BEGIN, .begin = {.id = end.id, .tid = VM}});
	tell(night, (struct event){EVENT_CHECK, .check = {VM, (int32_t[]){WORKER}, 1}});
	pass_time(night, queued_ns);
	tell(night, (struct event){EVENT_CPU_USE, .cpu_use = {1, 900, 900, end.begin_ns, HOG}});
	switch_in(night, WORKER);
	tell(night, (struct event){EVENT_BLOCK, .block = {.tid = WORKER, .awaited = true}});
	fall_asleep(night, WORKER);
	end.sync_ns = BOOT_NS + night->now_ns;
	pass_time(night, (gc ? 100 : 1) * (20000 + (int64_t)(next_random(&night->seed) % 80000)));
	end.end_ns = BOOT_NS + night->now_ns;
	tell(night, (struct event){EVENT_END, .end = end});
	if (gc)
		tell(night, (struct event){EVENT_COLLECTED, .collected = {end.id, *gc}});
	wake_up(night, WORKER, VM);
	fall_asleep(night, VM);
}

/* One pause in `slow_one_in` is slow, and one in 500 is a collection that leaves the heap full. */
static void storm(struct night *night, int pauses, int slow_one_in)
{
	struct collection full = no_collection;

	full.kind = COLLECTION_FULL;
	full.heap_after_bytes = 95 << 20;
	full.heap_before_bytes = full.heap_max_bytes = 100 << 20;
	tell(night, (struct event){EVENT_WINDOW, .window = {true}});
	while (pauses--) {
		uint64_t luck = next_random(&night->seed);
		bool is_slow = luck % slow_one_in == 0;

		pause_once(night, (is_slow ? 30 * NS_PER_MS : 0) + (int64_t)(luck >> 32) % 50000,
			   !is_slow && luck % 500 == 1 ? &full : NULL);
		pass_time(night, 50 * NS_PER_US);
	}
	tell(night, (struct event){EVENT_WINDOW, .window = {false}});
}

static void on_episode(struct sink *sink, const struct episode *episode)
{
	struct outcome *outcome = container_of(sink, struct outcome, sink);

	if (!episode->abnormal || episode_is_open(episode))
		return;
	outcome->slow++;
	outcome->blamed += episode->verdict_count && same_text(episode->verdicts->subject, HOG) &&
			   same_text(episode->verdicts->step.thread, "worker");
	outcome->slow_digest += episode->begin_ns ^ episode->delay_ns ^ episode->request_ns ^
				episode->requester.tid;
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct outcome *outcome = container_of(sink, struct outcome, sink);

	assert_int_equal(summary->jvms.count, 1);
	outcome->summary = *summary;
	outcome->diagnosis = summary->jvms.items[0]->diagnosis;
	outcome->p50_ns = histogram_percentile(&summary_pauses(summary)->total, 50);
	return 0;
}

static struct event_sink *listen_for(struct outcome *outcome)
{
	*outcome = (struct outcome){.sink = {.episode = on_episode, .end = on_end}};
	outcome->analysis = analysis_new(&outcome->sink);
	return analysis_input(outcome->analysis);
}

/* The caller frees its analysis. */
static int read_part(struct outcome *outcome, const char *path, const char *since,
		     const char *until)
{
	struct selection selection = {0};

	assert_true(!since || moment_parse(since, &selection.since));
	assert_true(!until || moment_parse(until, &selection.until));
	return selection_read(&selection, &path, 1, NULL, listen_for(outcome))
		       ?: analysis_finish(outcome->analysis);
}

static struct flight_recorder *start_recorder(struct night *night, int64_t bound)
{
	struct flight_recorder *recorder = NULL;

	assert_int_equal(flight_recorder_open(FOLDER, bound, &recorder), 0);
	night->listeners[0] = flight_recorder_sink(recorder);
	attach(night);
	return recorder;
}

static void stop_recorder(struct night *night, struct flight_recorder *recorder)
{
	detach(night);
	assert_int_equal(flight_recorder_close(recorder), 0);
	night->listeners[0] = NULL;
}

static segment_list list_segments(int64_t *bytes)
{
	int folder = open(FOLDER, O_RDONLY);
	segment_list segments = {0};

	assert_int_equal(segments_list(folder, &segments), 0);
	close(folder);
	*bytes = 0;
	vec_each(segment, &segments)
		*bytes += segment->bytes;
	return segments;
}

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

	storm(&night, 20000, 1000);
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

static void put_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	fputs(text, file);
	fclose(file);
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
		for (int round = 0; round < 80; round++) {
			storm(&night, 100, 1);
			pass_time(&night, NS_PER_S);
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

/* A pause at the start of each minute, and a freeze of 6 s from 00:03:12. Not watched: minute 1. */
static void record_five_minutes(void)
{
	struct night night = {.seed = 5};
	struct flight_recorder *recorder = NULL;

	for (int minute = 0; minute < 5; minute++) {
		if (minute == 0 || minute == 2)
			recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
		if (minute == 1)
			stop_recorder(&night, recorder);
		pass_time(&night, NS_PER_S);
		pause_once(&night, 0, NULL);
		pass_time(&night, 11 * NS_PER_S);
		if (minute == 3)
			pause_once(&night, 6 * NS_PER_S, NULL);
		tell(&night, (struct event){EVENT_WINDOW, .window = {false}});
		pass_time(&night, (minute + 1) * NS_PER_S * 60 - night.now_ns);
	}
	stop_recorder(&night, recorder);
}

TEST(a_period_has_its_own_diagnosis)
{
	static const struct {
		const char *since, *until;
		int seconds, pauses;
		bool has_freeze;
	} cases[] = {
		{NULL, NULL, 240, 5, true},
		{"00:03", "00:04", 60, 2, true},
		{"00:03:14", "00:03:15", 1, 1, true},
		{"00:03:19", NULL, 101, 1, false},
		{NULL, "00:03:11.5", 131, 3, false},
		{"23:50", "00:00:30", 30, 1, false},
		{"+30s", "+150s", 60, 1, false},
		{"-2m", "-1m", 60, 2, true},
		{"2027-01-02T01:03+01:00", "2027-01-02 00:03:30", 30, 2, true},
	};
	struct outcome outcome;

	record_five_minutes();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(read_part(&outcome, FOLDER, cases[i].since, cases[i].until), 0);
		assert_int_equal(outcome.diagnosis.duration_ns / NS_PER_S, cases[i].seconds);
		assert_int_equal(summary_pauses(&outcome.summary)->count, cases[i].pauses);
		assert_int_equal(outcome.blamed, cases[i].has_freeze);
		assert_int_equal(outcome.diagnosis.state,
				 cases[i].has_freeze ? HEALTH_PROBLEM : HEALTH_GOOD);
		analysis_free(outcome.analysis);
	}
}

TEST(a_time_that_nobody_watched_is_not_cleared)
{
	static const char *const periods[][2] = {
		{"00:01:10", "00:01:50"}, {"00:06", NULL}, {NULL, "23:59"}, {"+2m", "+1m"}};
	struct outcome outcome;

	record_five_minutes();
	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		assert_true(read_part(&outcome, FOLDER, periods[i][0], periods[i][1]) < 0);
		analysis_free(outcome.analysis);
	}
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
		pass_time(&night, 5 * NS_PER_S);
		storm(&night, 10, 1);
		pass_time(&night, 5 * NS_PER_S);
	}
	stop_recorder(&night, recorder);
	assert_int_equal(read_part(&outcome, FOLDER, NULL, NULL), 0);
	assert_int_equal(outcome.blamed, 20);
	assert_in_range(outcome.diagnosis.duration_ns, 10 * NS_PER_S, 21 * NS_PER_S);
	analysis_free(outcome.analysis);
}

TEST(what_is_no_moment_is_refused)
{
	static const char *const texts[] = {"",		"3",	  "24:00",	"03:10pm",
					    "+5",	"--5m",	  "2027-02-30", "2027-01-02T03",
					    "01/02/27", "+1e30s", "03:10Z"};
	struct moment moment;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (moment_parse(texts[i], &moment))
			fail_msg("took \"%s\"", texts[i]);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static int remove_folder(void **state UNUSED)
{
	return nftw(FOLDER, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(thinning_changes_no_diagnosis_and_no_slow_episode,
					  remove_folder),
		cmocka_unit_test_teardown(
			it_keeps_to_its_bound_over_restarts_and_each_segment_opens_alone,
			remove_folder),
		cmocka_unit_test_teardown(a_period_has_its_own_diagnosis, remove_folder),
		cmocka_unit_test_teardown(a_time_that_nobody_watched_is_not_cleared, remove_folder),
		cmocka_unit_test_teardown(a_write_that_fails_loses_only_the_time_in_which_it_does,
					  remove_folder),
		cmocka_unit_test(what_is_no_moment_is_refused),
	};

	setenv("TZ", "UTC", true);
	if (!mkdtemp(directory) || chdir(directory))
		return 1;

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	return rmdir(directory) || failed;
}
