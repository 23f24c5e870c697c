#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/files.h"
#include "recording/encode.h"
#include "recording/format.h"
#include "recording/recording.h"
#include "recording/replay.h"
#include "unit.h"

static char directory[] = "/tmp/whystw-test-XXXXXX";
#define PATH "trace.stw"

/* Keeps each event as a line of text. */
struct transcript {
	struct event_sink sink;
	struct text text;
	size_t counts[EVENT_TYPE_COUNT];
};

static void describe(struct text *text, const struct field_table *table, const char *object)
{
	for (size_t i = 0; table && i < table->count; i++) {
		const struct field *field = &table->fields[i];
		const char *const *pointer = (const void *)(object + field->offset);

		text_addf(text, " %s=", field->name);
		if (field->wire == WIRE_TEXT)
			text_add(text, *pointer ? *pointer : "(none)");
		else if (field->wire == WIRE_STRUCT)
			describe(text, field->table, object + field->offset);
		else if (field->wire != WIRE_ARRAY)
			text_add_int(text, field_load(field, object));
		else
			for (size_t n = 0; n < *(const size_t *)(object + field->count_offset); n++)
				describe(text, field->table, *pointer + n * field->table->size);
	}
}

static void transcribe(struct event_sink *sink, const struct event *event)
{
	struct transcript *transcript = container_of(sink, struct transcript, sink);
	const struct event_format *format = event_format_of(event->type);

	transcript->counts[event->type]++;
	text_addf(&transcript->text, "%s %u %lld", format->name, event->jvm,
		  (long long)event->time_ns);
	describe(&transcript->text, format->table, (const char *)event + PAYLOAD_OFFSET);
	text_add(&transcript->text, "\n");
}

#define TRANSCRIPT(name) struct transcript name = {.sink.event = transcribe}

static int64_t random_number(const struct field *field, uint64_t *seed)
{
	uint64_t span = (uint64_t)field->max - (uint64_t)field->min + 1;

	switch (next_random(seed) % 4) {
	case 0:
		return field->min;
	case 1:
		return field->max;
	case 2:
		return 0;
	default:
		return (int64_t)((uint64_t)field->min +
				 (span ? next_random(seed) % span : next_random(seed)));
	}
}

static void randomize(const struct field_table *table, char *object, struct arena *arena,
		      uint64_t *seed)
{
	for (size_t i = 0; table && i < table->count; i++) {
		const struct field *field = &table->fields[i];
		const char **pointer = (void *)(object + field->offset);
		size_t count = next_random(seed) % 4;
		char *items;

		if (field->wire == WIRE_TEXT) {
			if (count || field->required)
				*pointer = count == 1 ? ""
						      : arena_printf(arena, "\xff\n%*zu",
								     (int)(next_random(seed) % 200),
								     count);
		} else if (field->wire == WIRE_STRUCT) {
			randomize(field->table, object + field->offset, arena, seed);
		} else if (field->wire == WIRE_ARRAY) {
			*pointer = items = arena_alloc(arena, count * field->table->size + 1);
			*(size_t *)(object + field->count_offset) = count;
			while (count--)
				randomize(field->table, items + count * field->table->size, arena,
					  seed);
		} else {
			field_store(field, object, random_number(field, seed));
		}
	}
}

static void send_both(struct recording_writer *writer, struct transcript *sent, struct event event)
{
	recording_sink(writer)->event(recording_sink(writer), &event);
	transcribe(&sent->sink, &event);
}

/* One JVM with random events of every type. Leaves the writer open, after a tick. */
static struct recording_writer *record_random(struct transcript *sent, uint64_t seed, int count)
{
	struct recording_writer *writer;
	struct arena arena = {0};

	assert_int_equal(recording_create(PATH, &writer), 0);
	send_both(writer, sent, (struct event){.type = EVENT_START});
	send_both(writer, sent, (struct event){.type = EVENT_JVM, .jvm = 1, .info.id = 1});
	while (count--) {
		struct event event;

		memset(&event, 0, sizeof(event));
		event.type = next_random(&seed) % EVENT_TYPE_COUNT;
		if (event.type == EVENT_START || event.type == EVENT_JVM_GONE ||
		    event.type == EVENT_NOTE)
			event.type = EVENT_TICK;
		event.jvm = 1;
		event.time_ns =
			(int64_t)(next_random(&seed) % INSTANT_MAX >> next_random(&seed) % 64);
		randomize(event_format_of(event.type)->table, (char *)&event + PAYLOAD_OFFSET,
			  &arena, &seed);
		if (event.type == EVENT_JVM)
			event.info.id = 1;
		send_both(writer, sent, event);
	}
	send_both(writer, sent, (struct event){.type = EVENT_WINDOW, .jvm = 1});
	send_both(writer, sent, (struct event){.type = EVENT_TICK});
	arena_free(&arena);
	return writer;
}

static void record_whole(struct transcript *sent, uint64_t seed, int count)
{
	struct recording_writer *writer = record_random(sent, seed, count);

	send_both(writer, sent, (struct event){.type = EVENT_JVM_GONE, .jvm = 1});
	assert_int_equal(recording_close(writer), 0);
}

static struct text read_file(const char *path)
{
	struct text content = {0};
	FILE *file = fopen(path, "rb");
	char buffer[4096];
	size_t count;

	assert_non_null(file);
	while ((count = fread(buffer, 1, sizeof(buffer), file)))
		text_add_bytes(&content, buffer, count);
	fclose(file);
	return content;
}

static void write_file(const char *path, const char *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	fclose(file);
}

static void assert_file_holds(const char *path, const char *expected)
{
	struct text content = read_file(path);

	assert_string_equal(text_str(&content), expected);
	text_free(&content);
}

static int read_path(const char *path, struct event_sink *out)
{
	return files_read(&path, 1, NULL, out);
}

/* What was sent up to some event, then a note, then the JVM's end. Returns that part's length. */
static size_t assert_reads_as_a_prefix(const char *path, const struct transcript *sent)
{
	TRANSCRIPT(got);
	const char *note;
	size_t length = 0;

	if (read_path(path, &got.sink) == 0) {
		note = strstr(text_str(&got.text), "\nnote ");
		assert_non_null(note);
		length = (size_t)(note + 1 - got.text.data);
		assert_memory_equal(got.text.data, sent->text.data, length);
		assert_int_equal(got.counts[EVENT_JVM_GONE], got.counts[EVENT_JVM] > 0);
	} else {
		assert_int_equal(got.text.length, 0);
	}
	text_free(&got.text);
	return length;
}

static void assert_covers_its_struct(const char *name, const struct field_table *table)
{
	uint8_t *members = xcalloc(1, table->size);

	memset(members, 0xff, table->size);
	table->clear_padding(members);
	for (const struct field *field = table->fields; field < table->fields + table->count;
	     field++) {
		memset(members + field->offset, 0, field->size);
		if (field->wire == WIRE_ARRAY)
			memset(members + field->count_offset, 0, sizeof(size_t));
		if (field->wire == WIRE_STRUCT)
			assert_int_equal(field->size, field->table->size);
		if (field->wire == WIRE_SIGNED && field->size < 8)
			assert_true(field->max < INT64_C(1) << (8 * field->size - 1));
		if (field->table)
			assert_covers_its_struct(field->name, field->table);
	}
	for (size_t i = 0; i < table->size; i++)
		if (members[i])
			fail_msg(
				"the member at offset %zu of \"%s\" has no line in recording/fields_*.c",
				i, name);
	free(members);
}

TEST(every_event_type_and_member_has_a_table)
{
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		const struct event_format *format = event_format_of(type);

		if (!format)
			fail_msg("event type %d has no table in recording/fields_*.c", type);
		else if (format->table)
			assert_covers_its_struct(format->name, format->table);
	}
}

TEST(random_events_come_back_unchanged)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		TRANSCRIPT(sent);
		TRANSCRIPT(got);

		record_whole(&sent, seed * 0x9e3779b97f4a7c15, 3000);
		assert_int_equal(read_path(PATH, &got.sink), 0);
		assert_string_equal(text_str(&got.text), text_str(&sent.text));
		text_free(&sent.text);
		text_free(&got.text);
	}
}

TEST(data_after_the_end_is_noted_however_long_the_recording)
{
	for (int count = 1; count <= 3000; count += 2999) {
		TRANSCRIPT(sent);
		struct text file;

		record_whole(&sent, 5, count);
		file = read_file(PATH);
		write_file(PATH, file.data, file.length + 1);

		TRANSCRIPT(got);

		assert_int_equal(read_path(PATH, &got.sink), 0);
		assert_memory_equal(got.text.data, sent.text.data, sent.text.length);
		assert_non_null(strstr(got.text.data + sent.text.length, "followed by other data"));
		text_free(&file);
		text_free(&sent.text);
		text_free(&got.text);
	}
}

TEST(all_before_a_tick_is_in_the_file)
{
	TRANSCRIPT(sent);
	struct recording_writer *writer = record_random(&sent, 7, 100);

	assert_int_equal(assert_reads_as_a_prefix(PATH, &sent), sent.text.length);
	recording_close(writer);
	text_free(&sent.text);
}

TEST(a_cut_or_a_flipped_bit_gives_a_true_prefix_and_a_note)
{
	TRANSCRIPT(sent);
	struct text file;
	uint64_t seed = 3;
	size_t longest = 0;

	record_whole(&sent, seed, 150);
	file = read_file(PATH);
	for (int i = 0; i < 300; i++) {
		/* Past the schema, mostly: damage there only gives an error. */
		size_t at =
			i < 3 ? 5 * (size_t)i : 1500 + next_random(&seed) % (file.length - 1500);
		char bit = (char)(1 << next_random(&seed) % 8);
		size_t length;

		write_file("bad", file.data, at);
		length = assert_reads_as_a_prefix("bad", &sent);
		longest = MAX(longest, length);
		file.data[at] = (char)(file.data[at] ^ bit);
		write_file("bad", file.data, file.length);
		assert_int_equal(assert_reads_as_a_prefix("bad", &sent), length);
		file.data[at] = (char)(file.data[at] ^ bit);
	}
	assert_true(longest > sent.text.length / 2);
	text_free(&file);
	text_free(&sent.text);
}

TEST(a_full_disk_is_an_error_and_the_file_opens)
{
	TRANSCRIPT(sent);
	struct rlimit old, small;
	struct recording_writer *writer;

	getrlimit(RLIMIT_FSIZE, &old);
	small = (struct rlimit){20000, old.rlim_max};
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &small);
	writer = record_random(&sent, 5, 3000);
	setrlimit(RLIMIT_FSIZE, &old);
	assert_true(recording_error(writer) < 0);
	assert_true(recording_close(writer) < 0);
	assert_true(assert_reads_as_a_prefix(PATH, &sent) > 20000);
	text_free(&sent.text);
}

TEST(an_old_file_is_replaced_by_a_private_one_at_the_first_event)
{
	TRANSCRIPT(sent);
	struct recording_writer *writer;
	struct stat status;

	write_file(PATH, "old", 3);
	assert_int_equal(chmod(PATH, 0666), 0);
	assert_int_equal(link(PATH, "other"), 0);
	assert_int_equal(recording_create(PATH, &writer), 0);
	assert_int_equal(recording_close(writer), 0);
	assert_file_holds(PATH, "old");

	record_whole(&sent, 1, 1);
	assert_int_equal(stat(PATH, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	assert_file_holds("other", "old");

	assert_int_equal(symlink("other", "link"), 0);
	assert_true(recording_create("link", &writer) < 0);
	assert_file_holds("other", "old");
	text_free(&sent.text);
}

static void assert_reads_as(const char *path, const struct transcript *sent)
{
	TRANSCRIPT(got);

	assert_int_equal(read_path(path, &got.sink), 0);
	assert_string_equal(text_str(&got.text), text_str(&sent->text));
	text_free(&got.text);
}

static void assert_reads_by_any_route(const char *path, const struct transcript *sent)
{
	struct text file = read_file(path);
	const char *const routes[] = {"-", "/proc/self/fd/0"};
	int ends[2];

	assert_reads_as(path, sent);
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		assert_int_equal(pipe(ends), 0);
		assert_int_equal(write(ends[1], file.data, file.length), file.length);
		close(ends[1]);
		dup2(ends[0], STDIN_FILENO);
		assert_reads_as(routes[i], sent);
	}
	assert_int_equal(mkfifo("fifo", 0600), 0);
	if (!fork())
		_exit(write(open("fifo", O_WRONLY), file.data, file.length) < 0);
	assert_reads_as("fifo", sent);
	wait(NULL);
	unlink("fifo");
	text_free(&file);
}

TEST(a_recording_is_recognised_in_any_pipe_gzipped_or_not)
{
	TRANSCRIPT(sent);
	gzFile zipped = gzopen("other", "wb");
	struct text file;

	record_whole(&sent, 11, 20);
	file = read_file(PATH);
	gzwrite(zipped, file.data, (unsigned int)file.length);
	assert_int_equal(gzclose(zipped), Z_OK);
	assert_reads_by_any_route(PATH, &sent);
	assert_reads_by_any_route("other", &sent);
	text_free(&file);
	text_free(&sent.text);
}

TEST(an_event_past_the_limits_is_counted_as_lost)
{
	TRANSCRIPT(sent);
	TRANSCRIPT(got);
	struct recording_writer *writer = record_random(&sent, 1, 0);
	struct event huge = {.type = EVENT_CHECK, .check.count = RECORDING_ARRAY_MAX + 1};

	recording_sink(writer)->event(recording_sink(writer), &huge);
	recording_close(writer);
	assert_int_equal(read_path(PATH, &got.sink), 0);
	assert_non_null(strstr(text_str(&got.text), "loss 0 0 events=1"));
	text_free(&sent.text);
	text_free(&got.text);
}

static enum replay_status replay_bytes(const char *bytes, size_t size, struct transcript *got)
{
	struct replay replay = {.out = &got->sink};
	enum replay_status status = replay_block(&replay, bytes, size);

	replay_finish(&replay, NULL);
	return status;
}

TEST(another_versions_fields_are_matched_by_name)
{
	static const char block[] = "\0029\0\3"	       /* its version; three types */
				    "\6start\0\0"      /* with no fields */
				    "\4new\0\1\2x\0\3" /* a type that we lack */
				    "\011jvm_gone\0\2\2y\0\5\1\2z\0\0" /* an array that we lack, */
				    "\7exited\0\1"		       /* and no throttled_ns */
				    "\1\0\2"
				    "\2\0\0\3hi\0"
				    "\3\5\2\2\7\7\1"; /* an event of each; the NUL ends them */
	TRANSCRIPT(got);

	assert_int_equal(replay_bytes(block, sizeof(block), &got), REPLAY_ENDED);
	assert_non_null(strstr(text_str(&got.text), "\njvm_gone 5 2 exited=1 "));
	assert_non_null(strstr(text_str(&got.text), " throttled_ns=-1"));
	assert_non_null(strstr(text_str(&got.text), "\nnote 0 2 text=skipped 1 event "));
	text_free(&got.text);
}

TEST(values_out_of_range_never_reach_the_analysis)
{
	const struct event events[] = {
		{.type = EVENT_START, .time_ns = INT64_MIN},
		{.type = EVENT_NOTE, .time_ns = INT64_MAX},
		{.type = EVENT_JVM_GONE, .gone.throttled_ns = -5},
		{.type = EVENT_WAKE, .wake.stage = 200},
	};
	struct encoder encoder = {0};
	TRANSCRIPT(got);

	encode_schema(&encoder);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_true(encode_event(&encoder, &events[i]));
	assert_int_equal(replay_bytes(encoder.bytes.data, encoder.bytes.length, &got),
			 REPLAY_DAMAGED);
	assert_non_null(strstr(text_str(&got.text), "start 0 -1152921504606846976 "));
	assert_non_null(
		strstr(text_str(&got.text), "note 0 3458764513820540928 text= is_of_unread=0\n"));
	assert_non_null(strstr(text_str(&got.text), "throttled_ns=-1"));
	assert_int_equal(got.counts[EVENT_WAKE], 0);
	text_free(&encoder.bytes);
	text_free(&got.text);
}

static int enter_directory(void **state UNUSED)
{
	return !mkdtemp(directory) || chdir(directory);
}

static int remove_directory(void **state UNUSED)
{
	static const char *const names[] = {PATH, "bad", "other", "link"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		unlink(names[i]);
	return rmdir(directory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_event_type_and_member_has_a_table),
		cmocka_unit_test(random_events_come_back_unchanged),
		cmocka_unit_test(data_after_the_end_is_noted_however_long_the_recording),
		cmocka_unit_test(all_before_a_tick_is_in_the_file),
		cmocka_unit_test(a_cut_or_a_flipped_bit_gives_a_true_prefix_and_a_note),
		cmocka_unit_test(a_full_disk_is_an_error_and_the_file_opens),
		cmocka_unit_test(an_old_file_is_replaced_by_a_private_one_at_the_first_event),
		cmocka_unit_test(a_recording_is_recognised_in_any_pipe_gzipped_or_not),
		cmocka_unit_test(an_event_past_the_limits_is_counted_as_lost),
		cmocka_unit_test(another_versions_fields_are_matched_by_name),
		cmocka_unit_test(values_out_of_range_never_reach_the_analysis),
	};

	return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
