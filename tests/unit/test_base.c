#include "unit.h"

#include "base/table.h"
#include "base/text.h"
#include "model/histogram.h"
#include "views/json/json_writer.h"

TEST(durations_have_three_figures)
{
	assert_string_equal(DURATION(850), "850 ns");
	assert_string_equal(DURATION(12000), "12.0 us");
	assert_string_equal(DURATION(999600), "1.00 ms");
	assert_string_equal(DURATION(143200000), "143 ms");
	assert_string_equal(DURATION(2260000000), "2.26 s");
}

TEST(hostile_names_stay_text)
{
	const char *name = "a\033[2J\n\"</b>\xff\xc2\x9b\xc3\xa9";
	struct text out = {0};

	text_add_printable(&out, name);
	assert_string_equal(text_str(&out), "a\\x1b[2J\\x0a\"</b>\\xff\\u009b\xc3\xa9");
	text_clear(&out);
	json_string(&out, NULL, name);
	assert_string_equal(text_str(&out),
			    "\"a\\u001b[2J\\u000a\\\"\\u003c/b>\\ufffd\\u009b\xc3\xa9\"");
	text_free(&out);
}

TEST(table_agrees_with_an_array)
{
	static char values[512];
	void *expected[ARRAY_SIZE(values)] = {0};
	struct table table = {0};
	uint64_t seed = 1;

	for (int i = 0; i < 100000; i++) {
		uint64_t key = next_random(&seed) % ARRAY_SIZE(values);
		void *value = next_random(&seed) & 1 ? &values[key] : NULL;

		assert_ptr_equal(value ? table_put(&table, key, value) : table_remove(&table, key),
				 expected[key]);
		expected[key] = value;
	}
	table_free(&table, NULL);
}

TEST(percentiles_are_within_one_bucket)
{
	struct histogram histogram = {.precision = 6};

	for (int64_t ns = 100000; ns > 0; ns--)
		histogram_add(&histogram, ns * 1000);
	assert_in_range(histogram_percentile(&histogram, 50), 50000000, 50000000 + 50000000 / 64);
	assert_int_equal(histogram_percentile(&histogram, 100), 100000000);
	histogram_add(&histogram, INT64_MAX);
	assert_int_equal(histogram_upper_ns(&histogram, histogram.length - 1), INT64_MAX);
	histogram_free(&histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_have_three_figures),
		cmocka_unit_test(hostile_names_stay_text),
		cmocka_unit_test(table_agrees_with_an_array),
		cmocka_unit_test(percentiles_are_within_one_bucket),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
