/* Logs as people have them: decorated, wrapped, packed, cut, rotated, restarted, or hostile. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "log_results.h"
#include "logs/input/input.h"
#include "logs/syntax/cursor.h"
#include "logs/syntax/parse.h"
#include "logs/syntax/scan.h"
#include "unit.h"

#define FIELDS \
	"Time since last: 7 ns, Reaching safepoint: 250000 ns, At safepoint: 750000 ns, Total: 1000000 ns"
#define PAUSE "Safepoint \"Op\", " FIELDS "\n"
#define WALL_NS (1583020800 * NS_PER_S)

static struct log_results results;
static struct text sample;

static int64_t begin_of(size_t index)
{
	assert_true(index < results.safepoints.count);
	assert_true(results.safepoints.items[index]->has_begin);
	return results.safepoints.items[index]->begin_ns;
}

static void assert_refused(int error, const char *words)
{
	assert_int_equal(results.status, -error);
	if (!strstr(results.errors, words))
		fail_msg("no \"%s\" in: %s", words, results.errors);
}

TEST(any_decorators_and_prefixes_give_the_time)
{
	/* The digit is the second. */
	static const struct {
		const char *before, *after;
		bool dated;
		int32_t pid;
	} prefixes[] = {
		{"[", ".500s][info][safepoint] ", false, 0},
		{"[", ",500s] ", false, 0},
		{"[", "500ms ][trace] ", false, 0},
		{"[", "500000000ns][41] ", false, 0},
		{"[9", "500000000ns][host-1][40][41   ][info] ", false, 40},
		{"[158302080", "500ms] ", true, 0},
		{"[2020-03-01T05:30:0", ".500+0530] ", true, 0},
		{"[2020-02-29T16:00:0", ",500-0800][1.2.3.4] ", true, 0},
		{"2020-03-01T00:00:0", ".500000000Z ", true, 0},
		{"2020-03-01T01:00:0", ".500000000+01:00 stdout F ", true, 0},
		{"2021-07-07T07:07:07.123456789Z [2020-03-01T00:00:0", ".500+0000] ", true, 0},
		{"[pod/web-1/app] [", ".500s] ", false, 0},
		{"Mar 01 10:11:12 host java[77]: [", ".500s][info][safepoint] ", false, 77},
		{"web_1  | \033[0m[", ".500s] ", false, 0},
		{"gc.log.3:1234:[", ".500s] ", false, 0},
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		text_clear(&sample);
		for (int second = 4; second < 7; second += 2)
			text_addf(&sample, "%s%d%s" PAUSE, prefixes[i].before, second,
				  prefixes[i].after);
		log_results_of(&results, sample.data);
		assert_int_equal(results.jvms.count, 1);
		assert_int_equal(results.jvms.items[0]->pid, prefixes[i].pid);
		assert_int_equal(begin_of(0), 0);
		assert_int_equal(begin_of(1), 2 * NS_PER_S);
		assert_int_equal(results.duration_ns, 2001 * NS_PER_MS);
		assert_int_equal(results.wall_ns,
				 prefixes[i].dated ? WALL_NS + 4499 * NS_PER_MS : NS_UNKNOWN);
	}
}

TEST(text_that_was_pasted_is_read)
{
	log_results_of(
		&results,
		"1.000:\xc2\xa0Total\xc2\xa0time for which application threads were stopped: \033[1;31m0.0010000\033[0m seconds\r"
		"2.000: Application time: 0.9990000 seconds\r"
		"3.000: Total time for which application threads were stopped: 0.0010000 seconds\r");
	assert_int_equal(results.total_ns, 2 * NS_PER_MS);
	assert_int_equal(begin_of(1), 2 * NS_PER_S);
}

TEST(lines_wrapped_in_json_are_read)
{
	log_results_of(&results,
		       "{\"log\":\"[1.000s][info][safepoint] Safepoint \\\"Op\\\", " FIELDS
		       "\\n\",\"stream\":\"stdout\"}\n");
	assert_int_equal(results.total_ns, NS_PER_MS);
	assert_string_equal(results.safepoints.items[0]->operation, "Op");
}

static void add_gzip(struct text *to, const char *text)
{
	unsigned char packed[4096];
	z_stream stream = {.next_in = (Bytef *)text,
			   .avail_in = strlen(text),
			   .next_out = packed,
			   .avail_out = sizeof(packed)};

	deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
	assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
	text_add_bytes(to, packed, stream.total_out);
	deflateEnd(&stream);
}

TEST(gzip_is_read_as_far_as_it_is_whole)
{
	text_clear(&sample);
	add_gzip(&sample, PAUSE PAUSE);
	add_gzip(&sample, PAUSE);
	log_results_of_bytes(&results, sample.data, sample.length);
	assert_int_equal(results.count, 3);
	assert_int_equal(results.notes.length, 0);

	log_results_of_bytes(&results, sample.data, sample.length - 90);
	assert_int_equal(results.count, 2);
	assert_non_null(strstr(text_str(&results.notes), "cut short"));
	log_results_of_bytes(&results, sample.data, 12);
	assert_refused(ENODATA, "cut short");
}

TEST(byte_order_marks_are_followed)
{
	const char *text = "[1.000s] " PAUSE "[2.000s] " PAUSE;

	log_results_of(
		&results,
		"\xef\xbb\xbf"
		"1.000: Total time for which application threads were stopped: 0.0010000 seconds");
	assert_int_equal(begin_of(0), 0);
	for (int big = 0; big < 2; big++) {
		text_clear(&sample);
		text_add(&sample, big ? "\xfe\xff\xd8\x3d\xde\x01" : "\xff\xfe\x3d\xd8\x01\xde");
		for (const char *at = text; *at; at++)
			text_add_bytes(&sample, big ? (char[]){0, *at} : (char[]){*at, 0}, 2);
		log_results_of_bytes(&results, sample.data, sample.length);
		assert_int_equal(begin_of(1), NS_PER_S);
	}
}

TEST(stdin_is_read_from_a_pipe)
{
	int ends[2], saved = dup(STDIN_FILENO);

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], PAUSE, strlen(PAUSE)), strlen(PAUSE));
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	log_results_of_files(&results, (const char *[]){"-"}, 1);
	dup2(saved, STDIN_FILENO);
	assert_int_equal(results.count, 1);
}

static void read_texts(const char *const *texts, size_t count)
{
	struct memory_file files[4];
	const char *paths[4] = {0};

	for (size_t i = 0; i < count; i++) {
		files[i] = memory_file(texts[i], strlen(texts[i]));
		paths[i] = files[i].path;
	}
	log_results_of_files(&results, paths, count);
	for (size_t i = 0; i < count; i++)
		close(files[i].fd);
}

TEST(rotated_files_may_come_in_any_order)
{
	read_texts((const char *[]){"[300.0s] " PAUSE, "[1.0s] " PAUSE "[2.0s] " PAUSE,
				    "no pauses\n", "[100.0s] " PAUSE},
		   4);
	assert_int_equal(results.jvms.count, 1);
	assert_int_equal(begin_of(2), 99 * NS_PER_S);
	assert_int_equal(begin_of(3), 299 * NS_PER_S);
	assert_non_null(strstr(text_str(&results.notes), "has no pauses"));
}

TEST(a_safepoint_may_span_rotated_files)
{
	read_texts((const char *[]){"[5.000s] " PAUSE,
				    "[4.9992s] Thread 0x1 [7] is still running\n",
				    "[1.000s] " PAUSE
				    "[4.999s] Safepoint synchronization initiated\n"},
		   3);
	assert_int_equal(results.jvms.count, 1);
	assert_int_equal(results.incomplete, 0);
	assert_int_equal(results.safepoints.items[1]->threads[0].tid, 7);
	assert_null(strstr(text_str(&results.notes), "no pauses"));
}

TEST(a_copy_of_a_log_counts_once)
{
	const char *longer = "[1.0s] " PAUSE "[2.0s] " PAUSE, *shorter = "[1.0s] " PAUSE;

	read_texts((const char *[]){shorter, longer, longer, shorter}, 4);
	assert_int_equal(results.count, 2);
	assert_non_null(strstr(text_str(&results.notes), "counted once"));

	read_texts((const char *[]){longer, "[2020-03-01T00:00:01.000+0000] " PAUSE}, 2);
	assert_int_equal(results.count, 2);
	read_texts(
		(const char *[]){
			"1.250: Deoptimize   [   9  1  1 ]  [  0  0  1  0  3 ]  1\n",
			"1.255: Total time for which application threads were stopped: 0.0047000 seconds\n"},
		2);
	assert_int_equal(results.total_ns, 4700000);
	read_texts((const char *[]){"9.000: Deoptimize   [   9  1  1 ]  [  0  0  1  0  3 ]  1\n",
				    shorter, "[20.0s] " PAUSE},
		   3);
	assert_int_equal(results.count, 3);
}

TEST(files_of_processes_that_ran_side_by_side_are_kept_apart)
{
	static const char *const pairs[][2] = {
		{"[1.0s][7][20] " PAUSE, "[1.0s][8][20] " PAUSE},
		/* Containers give their JVMs the same IDs. */
		{"[2020-03-01T00:00:01.000+0000][1.0s][1][8] " PAUSE
		 "[2020-03-01T00:00:09.000+0000][9.0s][1][8] " PAUSE,
		 "[2020-03-01T00:00:08.000+0000][7.5s][1][8] " PAUSE},
		{"[2020-03-01T00:00:01.000+0000] " PAUSE "[2020-03-01T00:00:09.000+0000] " PAUSE,
		 "[2020-03-01T00:00:08.000+0000] " PAUSE},
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		read_texts(pairs[i], 2);
		assert_int_equal(results.jvms.count, 2);
		assert_int_equal(results.count, i ? 3 : 2);
	}
	assert_int_equal(begin_of(2), 7 * NS_PER_S);
}

TEST(a_restart_is_a_new_jvm)
{
	static const char *const restarts[] = {
		"[50.0s] " PAUSE "[0.4s] " PAUSE,
		"[0.5s][7][8] " PAUSE "[0.6s][9][10] " PAUSE,
		"[0.5s] " PAUSE "[0.1s][info][gc,init] Version: 21.0.2+13 (release)\n[0.6s] " PAUSE,
		"[9.0s] " PAUSE
		"OpenJDK 64-Bit Server VM (25.1-b1) for linux-amd64 JRE (1.8.0_1-b1)\n[8.0s] " PAUSE,
		"[9.0s] " PAUSE
		"OpenJDK 64-Bit Server VM (25.1-b1) for linux-amd64 JRE (Zulu 8.1-CA-linux64) (1.8.0_1-b1)\n[8.0s] " PAUSE,
		"[2020-03-01T00:00:01.000+0000][1.0s] " PAUSE
		"[2020-03-01T00:00:09.000+0000][2.0s] " PAUSE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(restarts); i++) {
		log_results_of(&results, restarts[i]);
		assert_int_equal(results.jvms.count, 2);
		assert_int_equal(results.safepoints.items[1]->jvm->id, 2);
		assert_true(begin_of(1) >= NS_PER_MS);
	}
	assert_int_equal(begin_of(1), 8 * NS_PER_S);
	log_results_of(&results, restarts[2]);
	assert_int_equal(results.jvms.items[1]->feature, 21);
	log_results_of(&results, restarts[4]);
	assert_string_equal(results.jvms.items[1]->version, "1.8.0_1-b1");
}

TEST(disorder_and_a_step_of_the_clock_are_no_restart)
{
	log_results_of(&results, "[2020-03-01T01:00:00.000+0000][9000.000s] " PAUSE
				 "[2020-03-01T01:00:00.020+0000][9000.020s] " PAUSE
				 "[2020-03-01T01:00:00.010+0000][9000.010s] " PAUSE
				 "[2020-03-01T01:05:00.030+0000][9000.030s] " PAUSE);
	assert_int_equal(results.jvms.count, 1);
	assert_int_equal(begin_of(1), 10 * NS_PER_MS);
	assert_int_equal(begin_of(3), 300030 * NS_PER_MS);
}

TEST(interleaved_processes_are_kept_apart)
{
	log_results_of(
		&results,
		"[5.0s][7][8] Entering safepoint region: First\n"
		"[1.0s][9][10] Entering safepoint region: Second\n"
		"[5.0s][7][8] Total time for which application threads were stopped: 0.1 seconds\n"
		"[1.0s][9][10] Total time for which application threads were stopped: 0.2 seconds\n");
	assert_int_equal(results.jvms.count, 2);
	assert_string_equal(results.safepoints.items[0]->operation, "First");
	assert_int_equal(results.safepoints.items[0]->jvm->pid, 7);
	assert_int_equal(results.safepoints.items[1]->total_ns, 200 * NS_PER_MS);
}

TEST(what_cannot_be_read_says_why)
{
	log_results_of_bytes(&results, "", 0);
	assert_refused(ENODATA, "-Xlog:gc*,safepoint");
	log_results_of_bytes(&results, "[0.1s][info][gc] Using G1\n", 26);
	assert_refused(ENODATA, "-XX:+PrintGCApplicationStoppedTime");
	log_results_of_bytes(&results, PAUSE, 50);
	assert_refused(ENODATA, "1 damaged line");
	log_results_of_bytes(&results, "\x28\xb5\x2f\xfd....", 8);
	assert_refused(ENODATA, "zstd");
	read_texts((const char *[]){PAUSE, "\x89whystw\r\n"}, 2);
	assert_refused(EINVAL, "is a recording");
	log_results_of_files(&results, (const char *[]){"/"}, 1);
	assert_refused(EISDIR, "directory");
	log_results_of_files(&results, (const char *[]){"/no/such.log"}, 1);
	assert_refused(ENOENT, "/no/such.log");
}

static void read_repeated(const char *before, const char *repeated, size_t times, const char *after)
{
	text_clear(&sample);
	text_add(&sample, before);
	while (times--)
		text_add(&sample, repeated);
	text_add(&sample, after);
	log_results_of_bytes(&results, sample.data, sample.length);
}

TEST(limits_are_generous_and_then_refuse)
{
	const char *sixteen = "xxxxxxxxxxxxxxxx";
	const char *pause =
		"<exclusive-start id=\"1\"><response-info timems=\"1\"/><exclusive-end durationms=\"1\"/>\n";

	read_repeated(PAUSE, sixteen, LOG_LINE_LIMIT / 16, "\n" PAUSE);
	assert_int_equal(results.count, 2);
	read_repeated(PAUSE, sixteen, LOG_LINE_LIMIT / 16, "x\n" PAUSE);
	assert_refused(E2BIG, "line longer than the limit of 8 MiB");

	read_repeated("Safepoint \"", "x", LOG_NAME_LIMIT, "\", " FIELDS);
	assert_int_equal(results.count, 1);
	read_repeated("Safepoint \"x", "x", LOG_NAME_LIMIT, "\", " FIELDS);
	assert_refused(E2BIG, "name longer than the limit of 4096");

	read_repeated("<verbosegc>\n", "<a>\n", LOG_NESTING_LIMIT, pause);
	assert_int_equal(results.count, 1);
	read_repeated("<verbosegc>\n", "<a><b/></a> at A.<init>\n", (size_t)3 * LOG_NESTING_LIMIT,
		      pause);
	assert_int_equal(results.count, 1);
	read_repeated("<verbosegc>\n<a>", "<a>\n", LOG_NESTING_LIMIT, pause);
	assert_refused(E2BIG, "nested deeper than the limit of 10000");
}

TEST(a_hole_is_no_line)
{
	size_t size = (size_t)2 * LOG_LINE_LIMIT;
	char *bytes = xcalloc(1, size + sizeof(PAUSE));

	memcpy(bytes + size, PAUSE, sizeof(PAUSE));
	log_results_of_bytes(&results, bytes, size + strlen(PAUSE));
	assert_int_equal(results.count, 1);
	free(bytes);
}

TEST(a_cut_at_any_byte_loses_only_that_line)
{
	static const char *const lines[] = {
		"[1.0s] " PAUSE,
		"1.000: Total time for which application threads were stopped: 0.0010000 seconds, Stopping threads took: 0.0002500 seconds\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		size_t length = strlen(lines[i]), stamp = 7;

		text_clear(&sample);
		text_addf(&sample, "%s%s", lines[i], lines[i]);
		for (size_t cut = 1; cut < length - 1; cut++) {
			/* Cut just there, it is a whole line of JDK 7. */
			bool whole = lines[i][cut] == ',' && i;

			log_results_of_bytes(&results, sample.data, length + cut);
			assert_int_equal(results.total_ns, (1 + whole) * NS_PER_MS);
			assert_int_equal(results.damaged, cut > stamp && !whole);

			log_results_of_bytes(&results, sample.data + cut, sample.length - cut);
			assert_int_equal(results.total_ns, (1 + (cut <= stamp)) * NS_PER_MS);
			assert_true(results.damaged <= (cut > stamp));
			assert_true(results.damaged || cut <= stamp || cut > length / 2);
		}
	}
}

static void add_noise(uint64_t *random)
{
	static const char *const noise[] = {
		"[1.0s][info][gc] GC(3) Concurrent Mark Cycle 3.1ms\n",
		"Thread: 0x1f is a worker; Safepoint soon; Handshake failed\n",
		"WARN [  1 ] [  2 ] Version: 3 <response> took 5ms / 7\n",
		"\n",
		"caf\xe9 \xff\xfe\x01\r\n",
	};

	while (next_random(random) % 3)
		text_add(&sample, noise[next_random(random) % ARRAY_SIZE(noise)]);
}

/* Lines straddle blocks, and the longest logs are parsed on two threads. */
TEST(random_logs_give_their_sums)
{
	for (uint64_t seed = 1; seed <= 8; seed++) {
		uint64_t random = seed * 0x9e3779b97f4a7c15;
		int64_t total_ns = 0, reach_ns = 0, uptime_ns = 0, damaged = 0, count = 0;

		text_clear(&sample);
		for (int i = 0; i < (seed > 6 ? 20000 : 2000); i++) {
			long reach =
				(long)(next_random(&random) >> (26 + next_random(&random) % 38));
			long at = (long)(next_random(&random) >> (26 + next_random(&random) % 38));

			uptime_ns += reach + at + 1;
			text_addf(
				&sample,
				"[%ldns] Safepoint \"Op%d\", Time since last: 1 ns, Reaching safepoint: %ld ns, At safepoint: %ld ns, Total: %ld ns",
				(long)uptime_ns, i % 7, reach, at, reach + at);
			if (next_random(&random) % 50) {
				count++;
				total_ns += reach + at;
				reach_ns += reach;
			} else {
				damaged++;
				sample.length -= 1 + next_random(&random) % 60;
			}
			text_add(&sample, seed % 2 ? "\n" : "\r\n");
			add_noise(&random);
		}
		log_results_of(&results, sample.data);
		assert_int_equal(results.count, count);
		assert_int_equal(results.total_ns, total_ns);
		assert_int_equal(results.reach_ns, reach_ns);
		assert_int_equal(results.damaged, damaged);
		assert_int_equal(results.jvms.count, 1);
		for (size_t i = 1; i < results.safepoints.count; i++)
			assert_true(begin_of(i) >
				    begin_of(i - 1) + results.safepoints.items[i - 1]->total_ns);
	}
}

TEST(hex_numbers_agree_with_the_c_library)
{
	static const char characters[] = "0123456789abcdefABCDEF0123456789/:@G`g \n\xb1\xe1";
	uint64_t random = 5;

	for (int round = 0; round < 20000; round++) {
		char text[24] = "";
		const char *at = text;
		uint64_t value;

		for (size_t i = 0; i < 16; i++)
			text[i] = characters[next_random(&random) %
					     (round % 2 ? 32 : sizeof(characters))];

		size_t length = strspn(text, "0123456789abcdefABCDEF");

		assert_int_equal(take_hex(&at, &value), length > 0);
		assert_ptr_equal(at, text + length);
		text[length] = '\0';
		assert_int_equal(value, strtoull(text, NULL, 16));
	}
}

TEST(the_scanner_agrees_with_a_plain_search)
{
	static const char *const labels[] = {"abca", "cbba", "aacc", "bcbc", "ccab",
					     "baac", "cacb", "abbb", "bbca", "qqab"};
	struct scanner scanner = {0};
	uint64_t random = 7;
	char text[3 * SCAN_STRETCH + LOG_BLOCK_SLACK];

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		scanner_add(&scanner, labels[i], labels[i][0] == 'q' ? "qqa" : labels[i]);
	for (int round = 0; round < 40; round++) {
		size_t length = 1 + next_random(&random) % (sizeof(text) - LOG_BLOCK_SLACK);
		struct scan scan = {.scanner = &scanner, .text = text, .end = text + length};
		const char *from = text;
		int which = 0;

		for (size_t i = 0; i < sizeof(text); i++)
			text[i] = "abcq\xe1"[next_random(&random) % (round % 2 ? 4 : 5)];
		text[length - 1] = '\n';
		for (const char *at = text; at < text + length; at++) {
			for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
				if (!starts_with(at, labels[i]))
					continue;
				assert_ptr_equal(scan_next(&scan, from, &which), at);
				assert_int_equal(which, i);
				from = at + 1;
			}
		}
		assert_null(scan_next(&scan, from, &which));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_decorators_and_prefixes_give_the_time),
		cmocka_unit_test(text_that_was_pasted_is_read),
		cmocka_unit_test(lines_wrapped_in_json_are_read),
		cmocka_unit_test(gzip_is_read_as_far_as_it_is_whole),
		cmocka_unit_test(byte_order_marks_are_followed),
		cmocka_unit_test(stdin_is_read_from_a_pipe),
		cmocka_unit_test(rotated_files_may_come_in_any_order),
		cmocka_unit_test(a_safepoint_may_span_rotated_files),
		cmocka_unit_test(a_copy_of_a_log_counts_once),
		cmocka_unit_test(files_of_processes_that_ran_side_by_side_are_kept_apart),
		cmocka_unit_test(a_restart_is_a_new_jvm),
		cmocka_unit_test(disorder_and_a_step_of_the_clock_are_no_restart),
		cmocka_unit_test(interleaved_processes_are_kept_apart),
		cmocka_unit_test(what_cannot_be_read_says_why),
		cmocka_unit_test(limits_are_generous_and_then_refuse),
		cmocka_unit_test(a_hole_is_no_line),
		cmocka_unit_test(a_cut_at_any_byte_loses_only_that_line),
		cmocka_unit_test(random_logs_give_their_sums),
		cmocka_unit_test(hex_numbers_agree_with_the_c_library),
		cmocka_unit_test(the_scanner_agrees_with_a_plain_search),
	};

	return cmocka_run_group_tests_name("log reading", tests, NULL, NULL);
}
