/* Durations in log-linear buckets. Only the range that was seen takes memory. */
#pragma once

#include "base/util.h"

struct histogram {
	/* Each doubling has 2^precision buckets. Set it before the first value. */
	unsigned precision;
	uint32_t first, length;
	uint64_t *counts; /* of buckets first to first + length - 1 */
	int64_t count, sum_ns, max_ns;
};

void histogram_cover(struct histogram *histogram, uint32_t bucket);

static inline void histogram_add(struct histogram *histogram, int64_t ns)
{
	unsigned shift = 63 - __builtin_clzll((uint64_t)ns | UINT64_C(1) << histogram->precision) -
			 histogram->precision;
	uint32_t bucket = (shift << histogram->precision) + (uint32_t)(ns >> shift);

	if (bucket - histogram->first >= histogram->length)
		histogram_cover(histogram, bucket);
	histogram->counts[bucket - histogram->first]++;
	histogram->count++;
	histogram->sum_ns = add_saturating(histogram->sum_ns, ns);
	histogram->max_ns = MAX(histogram->max_ns, ns);
}

/* The largest value that counts[index] holds. */
int64_t histogram_upper_ns(const struct histogram *histogram, uint32_t index);
/* At most one bucket's width above the true value, and never above the maximum. */
int64_t histogram_percentile(const struct histogram *histogram, double percent);
/* Empties it, and keeps the precision. */
void histogram_free(struct histogram *histogram);
