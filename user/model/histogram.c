#include "model/histogram.h"

#include <stdlib.h>
#include <string.h>

NOINLINE void histogram_cover(struct histogram *histogram, uint32_t bucket)
{
	uint32_t old_first = histogram->length ? histogram->first : bucket;
	uint32_t first = MIN(old_first, bucket);
	uint32_t length = MAX(old_first + histogram->length, bucket + 1) - first;
	uint64_t *counts = xcalloc(length, sizeof(*counts));

	if (histogram->length)
		memcpy(counts + (old_first - first), histogram->counts,
		       histogram->length * sizeof(*counts));
	free(histogram->counts);
	histogram->counts = counts;
	histogram->first = first;
	histogram->length = length;
}

int64_t histogram_upper_ns(const struct histogram *histogram, uint32_t index)
{
	uint32_t bucket = histogram->first + index;
	unsigned shift = MAX(bucket >> histogram->precision, 1) - 1;

	return (int64_t)(((uint64_t)(bucket - (shift << histogram->precision) + 1) << shift) - 1);
}

int64_t histogram_percentile(const struct histogram *histogram, double percent)
{
	double wanted = (double)histogram->count * percent / 100;
	uint64_t seen = 0;

	for (uint32_t i = 0; i < histogram->length; i++) {
		seen += histogram->counts[i];
		if ((double)seen >= wanted)
			return MIN(histogram_upper_ns(histogram, i), histogram->max_ns);
	}
	return histogram->max_ns;
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->counts);
	*histogram = (struct histogram){.precision = histogram->precision};
}
