/*
 * The reader's side of a BPF ring buffer. libbpf's maps the data twice over, which doubles its
 * share of resident memory, and moves its position with each record, on a cache line that the
 * programs read.
 */
#pragma once

#include "base/util.h"

struct ring {
	uint64_t *consumed;
	const uint64_t *produced;
	const char *data;
	size_t size, mapped;
};

/* Returns 0 or a negative errno. No record may be longer than `longest`. */
int ring_open(struct ring *ring, int map, size_t size, size_t longest);
size_t ring_backlog(const struct ring *ring);
/*
 * Delivers what is there now, and none of what comes meanwhile. Returns false if it had to stop at
 * a record that a program is still filling in.
 */
bool ring_drain(struct ring *ring, void (*deliver)(void *context, const void *record),
		void *context);
void ring_close(struct ring *ring);
