/* A histogram in rows that people can read: row i counts 2^i ns and more, up to twice that. */
#pragma once

#include "model/histogram.h"

struct doublings {
	int first, last;
	int64_t counts[64];
};

/* Row `lowest` also takes all that is below it. */
struct doublings doublings_of(const struct histogram *histogram, int lowest);
