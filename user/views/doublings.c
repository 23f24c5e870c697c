#include "views/doublings.h"

struct doublings doublings_of(const struct histogram *histogram, int lowest)
{
	struct doublings rows = {.first = 63};

	for (uint32_t i = 0; i < histogram->length; i++) {
		int row = 63 -
			  __builtin_clzll(histogram_upper_ns(histogram, i) | INT64_C(1) << lowest);

		rows.counts[row] += (int64_t)histogram->counts[i];
		rows.first = MIN(rows.first, row);
		rows.last = row;
	}
	return rows;
}
