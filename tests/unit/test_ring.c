/* The ring's reader, on a ring that the test writes as the kernel would. */
#include <linux/bpf.h>

#include "capture/kernel/ring.h"
#include "unit.h"

#define RING_BYTES 256

static uint64_t data[RING_BYTES / sizeof(uint64_t)], consumed, produced, delivered;
static struct ring ring = {&consumed, &produced, (const char *)data, RING_BYTES, 0};

/* A record of one digit. Returns its header. */
static uint64_t *put(uint64_t digit, uint32_t bits)
{
	uint64_t *header = &data[produced % RING_BYTES / sizeof(uint64_t)];

	header[0] = sizeof(digit) | bits;
	header[1] = digit;
	produced += BPF_RINGBUF_HDR_SZ + sizeof(digit);
	return header;
}

static void append_digit(void *context UNUSED, const void *record)
{
	delivered = delivered * 10 + *(const uint64_t *)record;
}

TEST(discarded_records_are_skipped_lap_after_lap)
{
	for (int lap = 0; lap < 20; lap++) {
		delivered = 0;
		put(1, 0);
		put(2, BPF_RINGBUF_DISCARD_BIT);
		put(3, 0);
		assert_true(ring_drain(&ring, append_digit, NULL));
		assert_int_equal(delivered, 13);
		assert_int_equal(consumed, produced);
	}
}

TEST(a_record_that_is_being_filled_in_holds_back_those_after_it)
{
	delivered = 0;
	put(1, 0);

	uint64_t *busy = put(2, BPF_RINGBUF_BUSY_BIT);

	put(3, 0);
	assert_false(ring_drain(&ring, append_digit, NULL));
	assert_int_equal(delivered, 1);
	*busy = sizeof(uint64_t);
	assert_true(ring_drain(&ring, append_digit, NULL));
	assert_int_equal(delivered, 123);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(discarded_records_are_skipped_lap_after_lap),
		cmocka_unit_test(a_record_that_is_being_filled_in_holds_back_those_after_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
