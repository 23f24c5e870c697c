/*
 * The files of a flight recorder's folder. Each is named after the moment at which it begins, as
 * whystw-20270102T031207.250000Z.stw. No other file is ever read as one, or removed.
 */
#pragma once

#include "base/vec.h"

struct segment {
	char name[40];
	int64_t wall_ns;
	int64_t bytes;
};

typedef VEC(struct segment) segment_list;

struct segment segment_named_after(int64_t wall_ns);
/* The oldest first. Returns 0, or a negative errno without saying why. */
int segments_list(int folder, segment_list *segments);
