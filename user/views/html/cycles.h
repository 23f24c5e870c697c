/*
 * What a concurrent collector's cycles left in the heap, since its pauses do not tell. When it is
 * full, every other one goes. Zero-initialise to start.
 */
#pragma once

#include "base/text.h"
#include "base/vec.h"
#include "model/collection.h"

struct cycle_point {
	int64_t end_ns, live_bytes;
	uint32_t jvm;
};

struct cycles {
	VEC(struct cycle_point) points;
	int64_t seen;
	unsigned halvings;
};

void cycles_add(struct cycles *cycles, uint32_t jvm, int64_t end_ns,
		const struct collection *cycle);
void cycles_write(const struct cycles *cycles, struct text *out);
