/* Swap is named only for a page that is on a swap device. */
#include "capture/decode/page_entry.h"
#include "unit.h"

#define OFFSET UINT64_C(0x12347)

/* The type of a writable page's migration entry depends on the kernel's configuration. */
static const uint64_t migration_types[] = {26, 27, 30};

static uint64_t on_x86_64(uint64_t type)
{
	return type << 59 | ~OFFSET << 14 >> 5;
}

static uint64_t on_aarch64(uint64_t type, int type_shift)
{
	return type << type_shift | OFFSET << (type_shift == 6 ? 12 : 8);
}

static void expect_everywhere(uint64_t type, enum page_whereabouts expected)
{
	assert_int_equal(page_whereabouts(on_x86_64(type), false), expected);
	assert_int_equal(page_whereabouts(on_aarch64(type, 2), true), expected);
	assert_int_equal(page_whereabouts(on_aarch64(type, 3), true), expected);
	assert_int_equal(page_whereabouts(on_aarch64(type, 6), true), expected);
}

TEST(a_page_on_a_device_is_swapped)
{
	expect_everywhere(0, PAGE_SWAPPED);
	expect_everywhere(1, PAGE_SWAPPED);
}

TEST(a_migrating_page_is_not)
{
	for (size_t i = 0; i < ARRAY_SIZE(migration_types); i++)
		expect_everywhere(migration_types[i], PAGE_BEING_MOVED);
}

TEST(nor_is_one_that_numa_balancing_has_marked)
{
	assert_int_equal(page_whereabouts(OFFSET << 12 | 0x120, false), PAGE_BEING_MOVED);
	assert_int_equal(page_whereabouts(OFFSET << 12 | 0xf80, true), PAGE_BEING_MOVED);
}

TEST(nor_is_an_absent_or_present_one)
{
	assert_int_equal(page_whereabouts(0, false), PAGE_UNREMARKABLE);
	assert_int_equal(page_whereabouts(UINT64_C(1) << 63 | OFFSET << 12 | 0x25, false),
			 PAGE_UNREMARKABLE);
	assert_int_equal(page_whereabouts(OFFSET << 12 | 0xfc3, true), PAGE_UNREMARKABLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_page_on_a_device_is_swapped),
		cmocka_unit_test(a_migrating_page_is_not),
		cmocka_unit_test(nor_is_one_that_numa_balancing_has_marked),
		cmocka_unit_test(nor_is_an_absent_or_present_one),
	};

	return cmocka_run_group_tests_name("page entries", tests, NULL, NULL);
}
