/* Finding a JVM's log, following its rotation, and reading it beside a recording. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "log_results.h"
#include "logs/beside.h"
#include "logs/input/input.h"
#include "logs/live/outputs.h"
#include "logs/live/tail.h"
#include "unit.h"

/* Each output as NAME=LEVEL, with a stream's number as its name. */
static void assert_outputs(const char *const *options, const char *expected)
{
	struct arena arena = {0};
	log_outputs outputs = {0};
	struct text actual = {0};

	log_outputs_parse(options, &arena, &outputs);
	vec_each(output, &outputs)
		text_addf(&actual, "%s=%d ",
			  output->fd ? arena_printf(&arena, "%d", output->fd) : output->name,
			  output->level);
	assert_string_equal(text_str(&actual), expected);
	text_free(&actual);
	vec_free(&outputs);
	arena_free(&arena);
}

#define OPTIONS(...) ((const char *[]){__VA_ARGS__, NULL})

TEST(options_tell_where_safepoints_are_logged)
{
	assert_outputs(OPTIONS("-Xmx1g", "-Xlog:async", "-Xlogging"), "");
	assert_outputs(OPTIONS("-Xlog"), "1=1 ");
	assert_outputs(OPTIONS("-Xlog:safepoint::time", "-Xlog:gc:stderr"), "1=1 2=0 ");
	assert_outputs(OPTIONS("-Xlog:gc*,safepoint*=debug:file=/l/gc.log:time:filecount=3"),
		       "/l/gc.log=2 ");
	assert_outputs(OPTIONS("-Xlog:safepoint=trace:file=\"a:b\"", "-Xlog:gc:\"a:b\""), "a:b=3 ");
	assert_outputs(OPTIONS("-Xlog:all=info,safepoint=off:a", "-Xlog:safepoint+stats:b"),
		       "a=0 b=0 ");
	assert_outputs(OPTIONS("-Xlog:safepoint:a", "-Xlog:disable", "-Xlog:all=warning:b"),
		       "b=0 ");
	assert_outputs(OPTIONS("-Xlog:safepoint:file=/dev/stdout", "-Xlog:gc:file=stdout"),
		       "1=1 stdout=0 ");
	assert_outputs(OPTIONS("-XX:+PrintGCApplicationStoppedTime", "-Xloggc:gc.log"),
		       "gc.log=1 ");
	assert_outputs(OPTIONS("-XX:+PrintGCApplicationStoppedTime"), "1=1 ");
	assert_outputs(OPTIONS("-Xloggc:gc.log"), "gc.log=0 ");
}

TEST(names_match_their_expansions_and_rotations)
{
	struct log_output output = {.name = "logs/gc[1]-%p-%t.log"};

	assert_true(log_output_names(&output, "/app/logs/gc[1]-42-2024-01-01_00-00-00.log"));
	assert_true(log_output_names(&output, "gc[1]-pid42-2024-01-01_00-00-00.log.3.current"));
	assert_false(log_output_names(&output, "gc1-42-2024-01-01_00-00-00.log"));
	output.name = "gc.log";
	assert_true(log_output_names(&output, "/gc.log.07"));
	assert_false(log_output_names(&output, "/gc.log.lock"));
}

static char directory[] = "/tmp/whystw-test-XXXXXX";
static int folder;

static int open_in_folder(struct log_tail *tail UNUSED, const char *suffix)
{
	char *name = xasprintf("gc.log%s", suffix);
	int fd = openat(folder, name, O_RDONLY);

	free(name);
	return fd < 0 ? -ENOENT : fd;
}

/* As HotSpot does. Each file holds its serial number. */
static void rotate(int serial, int archives)
{
	char *name = xasprintf("gc.log.%0*d", archives > 10 ? 2 : 1, (serial - 1) % archives);

	if (serial)
		assert_int_equal(renameat(folder, "gc.log", folder, name), 0);

	int fd = openat(folder, "gc.log", O_WRONLY | O_CREAT | O_EXCL, 0600);

	assert_int_equal(write(fd, &serial, sizeof(serial)), sizeof(serial));
	assert_int_equal(ftruncate(fd, 100 + serial), 0);
	close(fd);
	free(name);
}

static void remove_logs(void)
{
	char name[32];

	unlinkat(folder, "gc.log", 0);
	for (int i = 0; i < 24; i++) {
		snprintf(name, sizeof(name), i < 12 ? "gc.log.%d" : "gc.log.%02d", i % 12);
		unlinkat(folder, name, 0);
	}
}

/* Moves to the next file, and returns its serial number or -1. */
static int advance(struct log_tail *tail, int *fd, bool *gap)
{
	int next = log_tail_next(tail, *fd, gap), serial = -1;

	if (next < 0)
		return -1;
	close(*fd);
	*fd = next;
	assert_int_equal(pread(next, &serial, sizeof(serial), 0), sizeof(serial));
	return serial;
}

TEST(rotation_is_followed_file_by_file)
{
	uint64_t random = 5;

	assert_non_null(mkdtemp(directory));
	folder = open(directory, O_RDONLY);
	for (int archives = 1; archives <= 12; archives++) {
		struct log_tail tail = {.open = open_in_folder};
		int written = 0, seen = 0;
		bool gap = false;

		rotate(0, archives);

		int fd = open_in_folder(&tail, "");

		for (int round = 0; round < 30; round++) {
			for (int burst = (int)(next_random(&random) % (archives + 1)); burst;
			     burst--)
				rotate(++written, archives);
			while (seen < written)
				assert_int_equal(advance(&tail, &fd, &gap), ++seen);
			assert_int_equal(advance(&tail, &fd, &gap), -1);
		}
		assert_false(gap);
		for (int burst = 0; burst < archives + 2; burst++)
			rotate(++written, archives);
		assert_true(advance(&tail, &fd, &gap) > seen + 1);
		assert_true(gap);
		close(fd);
		remove_logs();
	}
	assert_int_equal(rmdir(directory), 0);
}

TEST(a_growing_file_gives_only_whole_lines)
{
	struct memory_file file = memory_file("old line\nhalf", 13);
	struct log_block block = {0};

	lseek(file.fd, 4, SEEK_SET);

	struct log_input *input = log_input_growing(file.fd, "log");

	assert_int_equal(log_input_read(input, &block), 1);
	assert_int_equal(block.length, 1);
	assert_int_equal(log_input_read(input, &block), 0);
	assert_int_equal(pwrite(file.fd, " of it\n", 7, 13), 7);
	assert_int_equal(log_input_read(input, &block), 1);
	assert_int_equal(block.length, 11);
	assert_memory_equal(block.text, "half of it\n", 11);
	free(block.text);
	log_input_free(input);
	close(file.fd);
}

#define ORIGIN_NS (100 * NS_PER_S)
#define WALL_MS 1700000000000
#define TRACED_FROM 500

static struct {
	struct event_sink sink;
	int64_t last_total_ns;
	int dated;
} replay;

/* The nth safepoint lasts 1000 + n ns, and ends n seconds after the JVM's start. */
static void check_replayed(struct event_sink *sink UNUSED, const struct event *event)
{
	if (event->type == EVENT_END)
		assert_int_equal(event->end.end_ns - event->end.begin_ns, replay.last_total_ns);
	if (event->type != EVENT_LOGGED)
		return;
	replay.last_total_ns = event->logged.total_ns;
	if (event->logged.earliest_ns == NS_UNKNOWN)
		return;
	replay.dated++;
	assert_in_range(ORIGIN_NS + (event->logged.total_ns - 1000) * NS_PER_S,
			event->logged.earliest_ns, event->logged.latest_ns);
}

static void replay_beside(const struct text *lines)
{
	struct memory_file file = memory_file(lines->data, lines->length);
	struct source source;
	source_list sources = {.items = &source, .count = 1};

	assert_int_equal(source_init(&source, file.path), 0);

	struct log_beside *beside = log_beside_open(&sources, file.path, 1, &replay.sink);
	struct event_sink *in = log_beside_sink(beside);
	int64_t start_ns = ORIGIN_NS + TRACED_FROM * NS_PER_S - NS_PER_MS;
	int64_t wall_ns = WALL_MS * NS_PER_MS + start_ns - ORIGIN_NS;

	replay.sink.event = check_replayed;
	replay.dated = 0;
	in->event(in, &(struct event){EVENT_START, 0, start_ns,
				      .start = {.wall_ns = wall_ns, .live = true}});
	in->event(in, &(struct event){EVENT_JVM, 1, start_ns, .info.uptime_origin_ns = ORIGIN_NS});
	for (int n = TRACED_FROM; n < TRACED_FROM + 100; n++) {
		int64_t end_ns = ORIGIN_NS + n * NS_PER_S, begin_ns = end_ns - 1000 - n;

		in->event(in, &(struct event){EVENT_END, 1, end_ns,
					      .end = {.begin_ns = begin_ns,
						      .sync_ns = begin_ns + 1000,
						      .end_ns = end_ns}});
	}
	assert_int_equal(log_beside_close(beside), 0);
	close(file.fd);
}

TEST(a_log_keeps_pace_with_a_recording_whatever_its_stamps)
{
	static const struct {
		int64_t zero, second;
		const char *unit;
	} stamps[] = {
		{0, 1, ".000s"},
		{0, 1000, "ms"},
		{WALL_MS, 1000, "ms"},
		{0, NS_PER_S, "ns"},
		{ORIGIN_NS, NS_PER_S, "ns"},
		{0, 0, ""},
	};

	for (size_t i = 0; i < ARRAY_SIZE(stamps); i++) {
		struct text lines = {0};

		for (int n = 200; n < 3000; n++)
			text_addf(
				&lines,
				"[%ld%s] Safepoint \"Op\", Time since last: %d ns, Reaching safepoint: 1000 ns, At safepoint: %d ns, Total: %d ns\n",
				(long)(stamps[i].zero + n * stamps[i].second), stamps[i].unit,
				1000000000 - 1000 - n, n, 1000 + n);
		replay_beside(&lines);
		assert_in_range(replay.dated, stamps[i].second ? 100 : 0,
				stamps[i].second ? 101 : 0);
		text_free(&lines);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_tell_where_safepoints_are_logged),
		cmocka_unit_test(names_match_their_expansions_and_rotations),
		cmocka_unit_test(rotation_is_followed_file_by_file),
		cmocka_unit_test(a_growing_file_gives_only_whole_lines),
		cmocka_unit_test(a_log_keeps_pace_with_a_recording_whatever_its_stamps),
	};

	return cmocka_run_group_tests_name("log following", tests, NULL, NULL);
}
