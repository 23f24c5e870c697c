/* Whether the heap is full, by what each collection leaves in it. Zero-initialise to start. */
#pragma once

#include "model/diagnosis.h"

#define FULL_AFTER_RUN 3

enum fullness {
	HEAP_HAS_ROOM,
	HEAP_MAY_BE_FULL, /* the next collections will tell */
	HEAP_IS_FULL,
};

struct heap_watch {
	enum fullness fullness;
	int crowded; /* collections in a row that left little room */
	bool has_first;
	struct heap_use use;
};

void heap_observe(struct heap_watch *heap, const struct collection *gc);
