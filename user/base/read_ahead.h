/*
 * Gives the pieces of an input in order, in a ring of slots that the caller owns. For a long input
 * a second thread fills slots ahead. The caller's does the same whenever its next is not ready, so
 * the two share the work however it is divided. Embed it, zero-initialised, and set the first
 * three.
 */
#pragma once

#include <pthread.h>

#include "base/util.h"

#define READ_AHEAD_SLOTS 8
#define READ_AHEAD_THREADS 2

struct read_ahead {
	/* On one thread at a time. Returns the slot's status: above 0 if it was filled. */
	int (*read)(struct read_ahead *ahead, size_t slot, size_t thread);
	/* After a read that filled the slot, on the same thread, beside others. May be NULL. */
	void (*refine)(struct read_ahead *ahead, size_t slot, size_t thread);
	/* Only for an input that never blocks, and that is read just once to its end. */
	bool allowed;

	bool helped;
	pthread_t helper;
	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	int statuses[READ_AHEAD_SLOTS];
	bool ready[READ_AHEAD_SLOTS];
	size_t claimed, given, released; /* counts of slots */
	bool reading, ended;
};

/*
 * A slot's memory was last used by the other thread, whose CPU may be on another die. So whoever
 * goes through a slot asks for what lies ahead, with each item of up to 128 bytes.
 */
static inline void read_ahead_fetch(const void *item, bool to_write)
{
	for (size_t offset = 2048; offset < 2048 + 128; offset += 64) {
		const char *at = (const char *)item + offset;

#if defined(__x86_64__)
		/* Compilers use it only where they may assume it, but older CPUs just skip it. */
		if (to_write) {
			__asm__("prefetchw (%0)" : : "r"(at));
			continue;
		}
#endif
		to_write ? __builtin_prefetch(at, 1) : __builtin_prefetch(at);
	}
}

/* Returns the status of the next slot, which is the caller's until the next call. */
int read_ahead_next(struct read_ahead *ahead, size_t *slot);
/* After this, no slot is written. */
void read_ahead_stop(struct read_ahead *ahead);
