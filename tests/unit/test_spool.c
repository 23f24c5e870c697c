/* The spool sorts more than it keeps in memory. */
#include "unit.h"
#include "views/exports/spool.h"

#define PIECES 60000

TEST(pieces_come_out_in_order_and_memory_stays_bounded)
{
	struct spool spool = {0};
	struct text piece = {0};
	FILE *out = tmpfile();
	uint64_t random = 5;
	char line[128];
	long previous_key = -1, previous_number = -1, count = 0;

	/* Three logs that overlap, each a little out of order. */
	for (long number = 0; number < PIECES; number++) {
		long key = number % (PIECES / 3) + (long)(next_random(&random) % 4);

		text_clear(&piece);
		text_addf(&piece, "%ld %ld %80s\n", key, number, "");
		spool_add(&spool, key, &piece);
	}
	assert_int_equal(spool_write(&spool, out), 0);
	assert_in_range(spool.text.capacity, 1, 3 << 20);
	for (rewind(out); fgets(line, sizeof(line), out); count++) {
		char *rest;
		long key = strtol(line, &rest, 10), number = strtol(rest, NULL, 10);

		assert_true(key > previous_key ||
			    (key == previous_key && number > previous_number));
		previous_key = key;
		previous_number = number;
	}
	assert_int_equal(count, PIECES);
	fclose(out);
	text_free(&piece);
	spool_free(&spool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pieces_come_out_in_order_and_memory_stays_bounded),
	};

	return cmocka_run_group_tests_name("spool", tests, NULL, NULL);
}
