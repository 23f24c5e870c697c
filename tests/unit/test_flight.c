/* The flight recorder, and the choice of a period, on made-up nights. */
#include "unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/budget.h"
#include "cli/selection.h"
#include "flight/recorder.h"
#include "night.h"
#include "recording/format.h"
#include "recording/segments.h"

#define FOLDER "night"
static char directory[] = "/tmp/whystw-test-XXXXXX";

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
	night_attach(night);
	return recorder;
}

static void stop_recorder(struct night *night, struct flight_recorder *recorder)
{
	night_detach(night);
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

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static int remove_folder(void **state UNUSED)
{
	return nftw(FOLDER, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TEST(thinning_changes_no_diagnosis_and_no_slow_episode)
{
	struct outcome whole, thinned;
	struct night night = {.listeners[1] = listen_for(&whole), .seed = 7};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);

	night_storm(&night, 20000, 1000);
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
		for (int round = 0; round < 120; round++) {
			night_storm(&night, 100, 1);
			night_wait(&night, NS_PER_S);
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
		night_wait(&night, NS_PER_S);
		night_pause(&night, 0, NULL);
		night_wait(&night, 11 * NS_PER_S);
		if (minute == 3)
			night_pause(&night, 6 * NS_PER_S, NULL);
		night_tell(&night, (struct event){EVENT_WINDOW, .window = {false}});
		night_wait(&night, (minute + 1) * NS_PER_S * 60 - night.now_ns);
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

static bool has_note(const struct outcome *outcome, const char *part)
{
	vec_each(note, &outcome->summary.notes)
		if (strstr(*note, part))
			return true;
	return false;
}

TEST(a_stub_at_either_end_moves_no_period)
{
	struct outcome outcome;

	record_five_minutes();
	put_file(FOLDER "/whystw-20270101T235900.000000Z.stw", "\x89whystw");
	put_file(FOLDER "/whystw-20270102T000500.000000Z.stw", "\x89whystw");
	assert_int_equal(read_part(&outcome, FOLDER, "-2m", "-1m"), 0);
	assert_int_equal(outcome.blamed, 1);
	assert_true(has_note(&outcome, "T000500.000000Z.stw is left out"));
	assert_true(outcome.summary.was_read_in_part);
	analysis_free(outcome.analysis);
	assert_int_equal(read_part(&outcome, FOLDER, "+30s", "+150s"), 0);
	assert_int_equal(outcome.diagnosis.duration_ns, 60 * NS_PER_S);
	analysis_free(outcome.analysis);
}

/* What no thinning takes away, and no diagnosis counts. */
static void fill_second(struct night *night)
{
	char noise[1024] = "";

	for (size_t i = 0; i + 1 < sizeof(noise); i++)
		noise[i] = (char)('0' + next_random(&night->seed) % 64);
	night_tell(night, (struct event){EVENT_THREAD, .thread = {WORKER + 1, .name = noise}});
	night_wait(night, NS_PER_S);
}

/* At least so many, of the smallest folder. */
static void fill_segments(struct night *night, int count)
{
	for (int second = 0; second < count * 100; second++)
		fill_second(night);
}

/* Leaves only the block that has its start. */
static void cut_after_start(const struct segment *segment)
{
	struct block_header block;
	char path[64];

	snprintf(path, sizeof(path), FOLDER "/%s", segment->name);

	int fd = open(path, O_RDWR);

	assert_int_equal(pread(fd, &block, sizeof(block), sizeof(struct file_header)),
			 sizeof(block));
	assert_int_equal(
		ftruncate(fd, sizeof(struct file_header) + sizeof(block) + block.packed_size), 0);
	close(fd);
}

TEST(the_time_of_a_segment_that_was_cut_is_not_cleared)
{
	struct night night = {.seed = 1};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
	struct outcome outcome;
	int64_t bytes;

	fill_segments(&night, 3);
	stop_recorder(&night, recorder);

	segment_list segments = list_segments(&bytes);

	cut_after_start(&segments.items[1]);
	assert_int_equal(read_part(&outcome, FOLDER, NULL, NULL), 0);
	assert_int_equal(outcome.diagnosis.duration_ns,
			 night.now_ns - (segments.items[2].wall_ns - segments.items[1].wall_ns));
	assert_true(outcome.summary.was_read_in_part);
	analysis_free(outcome.analysis);
	vec_free(&segments);
}

#define LOCK 0x1000

static struct event wait_for_lock(int32_t tid, uint64_t lock, int64_t end_ns)
{
	return (struct event){EVENT_WAITED, .waited = {.tid = tid,
						       .kind = STALL_MONITOR,
						       .begin_ns = BOOT_NS + NS_PER_S,
						       .end_ns = end_ns,
						       .lock = lock,
						       .subject = "Cache"}};
}

/* As the capture does, it tells of the holder again and again, but of the wait and the stack once.
 */
static void wait_behind_holder(struct night *night)
{
	struct frame frame = {.kind = FRAME_COMPILED, .name = "Cache.refresh"};
	struct event held = {EVENT_HELD,
			     .held = {.tid = WORKER, .lock = LOCK, .begin_ns = BOOT_NS + NS_PER_S}};

	night_tell(night, wait_for_lock(REQUESTER, LOCK, 0));
	night_tell(night,
		   (struct event){EVENT_WHEREABOUTS,
				  .whereabouts = {WORKER, BOOT_NS + night->now_ns, &frame, 1}});
	for (int second = 0; second < 500; second++) {
		night_tell(night, held);
		fill_second(night);
	}
}

static void stop_by_signal(struct night *night)
{
	night_tell(night, (struct event){EVENT_WAITED, .waited = {.tid = WORKER,
								  .kind = STALL_HOST,
								  .begin_ns = BOOT_NS + NS_PER_S,
								  .sleep = {.kind = SLEEP_SIGNAL,
									    .signal = SIGSTOP}}});
	fill_segments(night, 5);
}

static void await_straggler(struct night *night)
{
	struct frame frame = {.kind = FRAME_COMPILED, .name = "Cache.refresh"};

	night_tell(night, (struct event){EVENT_BEGIN, .begin = {.id = ++night->serial, .tid = VM}});
	night_tell(night, (struct event){EVENT_CHECK, .check = {VM, (int32_t[]){WORKER}, 1}});
	night_tell(night, (struct event){EVENT_SWITCH_OUT, .switch_out = {.tid = VM,
									  .stage = STAGE_ARMED,
									  .sleep.kind = SLEEP_TIMER,
									  .ran_ns = NS_UNKNOWN}});
	night_tell(night, (struct event){EVENT_STATUS,
					 .status = {{.tid = WORKER, .cpu = 1}, .on_cpu = true}});
	night_tell(night,
		   (struct event){EVENT_SAMPLE, .sample = {WORKER, .frames = &frame, .depth = 1}});
	fill_segments(night, 5);
}

static void end_everything(struct night *night)
{
	int64_t now_ns = BOOT_NS + night->now_ns;

	if (night->serial)
		night_tell(night, (struct event){EVENT_END, .end = {.id = night->serial,
								    .sync_ns = now_ns,
								    .end_ns = now_ns}});
	night_tell(night, (struct event){EVENT_WINDOW, .window = {false}});
	night_tell(night, wait_for_lock(REQUESTER, LOCK, now_ns));
	night_tell(night, wait_for_lock(WORKER, LOCK, now_ns));
}

static void lose_the_end(struct night *night)
{
	night_tell(night, (struct event){EVENT_LOSS, .loss.events = 1});
	night_tell(night, (struct event){EVENT_WINDOW, .window = {false}});
}

TEST(a_jvm_is_stuck_in_every_period_until_it_no_longer_is)
{
	static const struct {
		void (*get_stuck)(struct night *night);
		enum problem_kind problem;
		const char *method;
	} cases[] = {{wait_behind_holder, PROBLEM_CONTENTION, "Cache.refresh"},
		     {stop_by_signal, PROBLEM_STOPPED, NULL},
		     {await_straggler, PROBLEM_NO_POLL, "Cache.refresh"}};
	static void (*const endings[])(struct night * night) = {end_everything, lose_the_end};

	for (size_t i = 0; i < ARRAY_SIZE(cases) * ARRAY_SIZE(endings); i++) {
		struct outcome whole, part;
		struct night night = {.listeners[1] = listen_for(&whole), .seed = 1};
		struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);

		night_tell(&night,
			   (struct event){EVENT_STALLS_WATCHED, .stalls_watched = {NS_PER_MS}});
		night_wait(&night, NS_PER_S + TICK_NS);
		cases[i / 2].get_stuck(&night);
		assert_int_equal(read_part(&part, FOLDER, "-20s", NULL), 0);
		assert_int_equal(part.diagnosis.state, HEALTH_STUCK);
		assert_true(part.diagnosis.stuck->open_ns > 490 * NS_PER_S);
		assert_int_equal(part.diagnosis.problems->kind, cases[i / 2].problem);
		assert_true(same_text(part.diagnosis.stuck->verdicts->method, cases[i / 2].method));
		analysis_free(part.analysis);

		endings[i % 2](&night);
		fill_segments(&night, 4);
		stop_recorder(&night, recorder);
		assert_int_equal(read_part(&part, FOLDER, "-20s", NULL), 0);
		assert_int_equal(part.diagnosis.state, HEALTH_GOOD);
		analysis_free(part.analysis);

		/* The repeats count for nothing where the segment before is read too. */
		analysis_finish(whole.analysis);
		assert_int_equal(read_part(&part, FOLDER, NULL, NULL), 0);
		assert_int_equal(part.diagnosis.lost_ns, whole.diagnosis.lost_ns);
		assert_int_equal(part.slow, whole.slow);
		analysis_free(part.analysis);
		analysis_free(whole.analysis);
		remove_folder(NULL);
	}
}

TEST(a_blind_spot_stands_in_every_period)
{
	static const struct event_blind_spots cases[] = {
		{.unconfirmed = true}, {.lacks_stalls = true}, {.lacks_threads = true}, {0}};
	struct budget budget = {0};
	struct text why = {0};
	struct outcome outcome;

	assert_true(budget_parse("longest=1h", &budget));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct night night = {.seed = 1};
		struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
		bool is_blind = i + 1 < ARRAY_SIZE(cases);

		night_tell(&night, (struct event){EVENT_BLIND_SPOTS, .blind_spots = cases[0]});
		night_tell(&night, (struct event){EVENT_BLIND_SPOTS, .blind_spots = cases[i]});
		fill_segments(&night, 4);
		stop_recorder(&night, recorder);
		assert_int_equal(read_part(&outcome, FOLDER, "-20s", NULL), 0);
		assert_int_equal(outcome.diagnosis.state, is_blind ? HEALTH_UNKNOWN : HEALTH_GOOD);
		assert_int_equal(budget_check(&budget, &outcome.summary, 0, &why),
				 is_blind ? BUDGET_UNSEEN : BUDGET_KEPT);
		analysis_free(outcome.analysis);
		remove_folder(NULL);
	}
	text_free(&why);
}

TEST(a_wait_for_an_ordinary_pause_does_not_become_a_stall)
{
	struct outcome whole, thinned;
	struct night night = {.listeners[1] = listen_for(&whole), .seed = 7};
	struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
	struct collection young = no_collection;

	young.kind = COLLECTION_YOUNG;
	night_tell(&night, (struct event){EVENT_STALLS_WATCHED, .stalls_watched = {NS_PER_MS}});
	for (int i = 0; i < 10; i++) {
		struct event_waited wait = {.tid = REQUESTER,
					    .kind = STALL_ALLOCATION,
					    .heap_wait = HEAP_WAIT_COLLECTION,
					    .begin_ns = BOOT_NS + night.now_ns,
					    .sleep.kind = SLEEP_FUTEX};

		night_pause(&night, 0, &young);
		/* Only the last goes on waiting. */
		night_wait(&night, i == 9 ? 20 * NS_PER_MS : 0);
		wait.end_ns = BOOT_NS + night.now_ns;
		night_tell(&night, (struct event){EVENT_WAITED, .waited = wait});
		night_tell(&night, (struct event){EVENT_WINDOW, .window = {false}});
		night_wait(&night, 3 * NS_PER_S);
	}
	stop_recorder(&night, recorder);
	analysis_finish(whole.analysis);
	assert_int_equal(read_part(&thinned, FOLDER, NULL, NULL), 0);
	assert_int_equal(whole.summary.kinds[KIND_STALL].count, 1);
	assert_int_equal(thinned.summary.kinds[KIND_STALL].count, 1);
	assert_int_equal(thinned.diagnosis.lost_ns, whole.diagnosis.lost_ns);
	analysis_free(whole.analysis);
	analysis_free(thinned.analysis);
}

TEST(a_period_of_a_log_spans_its_quiet_ends_too)
{
	struct outcome outcome;
	FILE *log = mkdir(FOLDER, 0700) ? NULL : fopen(FOLDER "/gc.log", "w");

	assert_non_null(log);
	for (int second = 1; second < 200; second += second == 101 ? 1 : 50)
		fprintf(log,
			"%d.000: Total time for which application threads were stopped: 0.0100000 seconds\n",
			second);
	fclose(log);
	assert_int_equal(read_part(&outcome, FOLDER "/gc.log", "+70s", "+130s"), 0);
	assert_int_equal(outcome.diagnosis.duration_ns, 60 * NS_PER_S);
	assert_int_equal(outcome.diagnosis.lost_ns, 20 * NS_PER_MS);
	analysis_free(outcome.analysis);
	assert_true(read_part(&outcome, FOLDER "/gc.log", "03:10", NULL) < 0);
	analysis_free(outcome.analysis);
}

TEST(a_pause_whose_end_was_not_recorded_is_in_no_other_period)
{
	static const char *const periods[][2] = {{NULL, "+9s"}, {"+12s", "+14s"}, {"+21s", NULL}};
	struct night night = {.seed = 1};
	struct outcome outcome;

	for (int run = 0; run < 2; run++) {
		struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);

		night_wait(&night, 10 * NS_PER_S);
		if (!run)
			night_tell(&night,
				   (struct event){EVENT_BEGIN, .begin = {.id = 1, .tid = VM}});
		night_wait(&night, 10 * NS_PER_S);
		stop_recorder(&night, recorder);
	}
	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		assert_int_equal(read_part(&outcome, FOLDER, periods[i][0], periods[i][1]), 0);
		assert_int_equal(outcome.diagnosis.state, i == 1 ? HEALTH_STUCK : HEALTH_GOOD);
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
		night_wait(&night, 5 * NS_PER_S);
		night_storm(&night, 10, 1);
		night_wait(&night, 5 * NS_PER_S);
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
		cmocka_unit_test_teardown(a_period_of_a_log_spans_its_quiet_ends_too,
					  remove_folder),
		cmocka_unit_test_teardown(a_wait_for_an_ordinary_pause_does_not_become_a_stall,
					  remove_folder),
		cmocka_unit_test_teardown(a_pause_whose_end_was_not_recorded_is_in_no_other_period,
					  remove_folder),
		cmocka_unit_test_teardown(a_stub_at_either_end_moves_no_period, remove_folder),
		cmocka_unit_test_teardown(the_time_of_a_segment_that_was_cut_is_not_cleared,
					  remove_folder),
		cmocka_unit_test(a_jvm_is_stuck_in_every_period_until_it_no_longer_is),
		cmocka_unit_test(a_blind_spot_stands_in_every_period),
		cmocka_unit_test(what_is_no_moment_is_refused),
	};

	setenv("TZ", "UTC", true);
	if (!mkdtemp(directory) || chdir(directory))
		return 1;

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	return rmdir(directory) || failed;
}
