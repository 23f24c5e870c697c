#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "serve/outbox.h"
#include "unit.h"

#define LINES 50000
#define LINE_BYTES 100

static void send_lines(struct outbox *outbox, bool wait)
{
	struct text line = {0};

	for (int i = 0; i < LINES; i++) {
		text_clear(&line);
		text_addf(&line, "%*d\n", LINE_BYTES - 1, i);
		outbox_send(outbox, line.data, line.length, wait);
	}
	text_free(&line);
}

TEST(a_stalled_reader_loses_lines_and_they_are_counted)
{
	int ends[2];
	char *buffer = xcalloc(LINES, LINE_BYTES);

	assert_int_equal(pipe(ends), 0);

	struct outbox *outbox = outbox_open(ends[1]);

	send_lines(outbox, false);
	assert_true(outbox_dropped(outbox) > 0);

	int64_t dropped = outbox_close(outbox, false);

	close(ends[1]);
	assert_int_equal(read(ends[0], buffer, (size_t)LINES * LINE_BYTES) / LINE_BYTES + dropped,
			 LINES);
	close(ends[0]);
	free(buffer);
}

TEST(a_closed_reader_loses_them_all)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	close(ends[0]);

	struct outbox *outbox = outbox_open(ends[1]);

	send_lines(outbox, true);
	assert_int_equal(outbox_close(outbox, true), LINES);
	close(ends[1]);
}

TEST(waiting_loses_none)
{
	FILE *file = tmpfile();
	struct outbox *outbox = outbox_open(fileno(file));

	send_lines(outbox, true);
	assert_int_equal(outbox_close(outbox, true), 0);
	assert_int_equal(lseek(fileno(file), 0, SEEK_END), LINES * LINE_BYTES);
	fclose(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stalled_reader_loses_lines_and_they_are_counted),
		cmocka_unit_test(a_closed_reader_loses_them_all),
		cmocka_unit_test(waiting_loses_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
