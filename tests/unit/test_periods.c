/* The choice of a period of a flight recording or a log, and what it then holds. */
#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/budget.h"
#include "cli/selection.h"
#include "night_folder.h"
#include "recording/format.h"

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
		night_tell(night, (struct event){EVENT_END,
						 .end = {.id = night->serial,
							 .begin_ns = BOOT_NS + NS_PER_S + TICK_NS,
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

TEST(a_wait_that_is_open_across_a_gap_is_charged_once)
{
	static void (*const ways[])(struct night * night) = {wait_behind_holder, stop_by_signal,
							     await_straggler};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		struct outcome whole, gapped;
		struct night night = {.listeners[1] = listen_for(&whole), .seed = 1};
		struct flight_recorder *recorder = start_recorder(&night, FLIGHT_LEAST_BYTES);
		int64_t bytes;

		night_tell(&night,
			   (struct event){EVENT_STALLS_WATCHED, .stalls_watched = {NS_PER_MS}});
		night_wait(&night, NS_PER_S + TICK_NS);
		ways[i](&night);
		end_everything(&night);
		/* No more can be lost than the time that was watched. */
		night_wait(&night, 1000 * NS_PER_S);
		stop_recorder(&night, recorder);
		analysis_finish(whole.analysis);

		segment_list segments = list_segments(&bytes);

		cut_after_start(&segments.items[2]);
		assert_int_equal(read_part(&gapped, FOLDER, NULL, NULL), 0);
		assert_true(whole.diagnosis.lost_ns > 490 * NS_PER_S);
		/* A stall knows since when it has waited. A pause is judged by what was seen of it.
		 */
		assert_int_equal(gapped.diagnosis.lost_ns,
				 whole.diagnosis.lost_ns -
					 (ways[i] == await_straggler
						  ? night.now_ns - gapped.diagnosis.duration_ns
						  : 0));
		assert_int_equal(gapped.diagnosis.pauses, whole.diagnosis.pauses);
		vec_free(&segments);
		analysis_free(gapped.analysis);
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
		cmocka_unit_test_teardown(a_period_has_its_own_diagnosis, remove_folder),
		cmocka_unit_test_teardown(a_time_that_nobody_watched_is_not_cleared, remove_folder),
		cmocka_unit_test_teardown(a_stub_at_either_end_moves_no_period, remove_folder),
		cmocka_unit_test_teardown(the_time_of_a_segment_that_was_cut_is_not_cleared,
					  remove_folder),
		cmocka_unit_test(a_jvm_is_stuck_in_every_period_until_it_no_longer_is),
		cmocka_unit_test(a_wait_that_is_open_across_a_gap_is_charged_once),
		cmocka_unit_test(a_blind_spot_stands_in_every_period),
		cmocka_unit_test_teardown(a_period_of_a_log_spans_its_quiet_ends_too,
					  remove_folder),
		cmocka_unit_test_teardown(a_pause_whose_end_was_not_recorded_is_in_no_other_period,
					  remove_folder),
		cmocka_unit_test(what_is_no_moment_is_refused),
	};

	return cmocka_run_group_tests(tests, enter_scratch_directory, remove_scratch_directory);
}
