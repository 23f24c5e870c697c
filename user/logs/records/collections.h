/* Turns one JVM's lines about GC into collections, and finds the safepoint that each was in. */
#pragma once

#include "logs/records/gc_pause.h"
#include "logs/records/record.h"

/* More than one safepoint ever holds. */
#define HELD_PAUSE_LIMIT 8

struct cycle_cause {
	int64_t id;
	char text[GC_CAUSE_SIZE];
};

/* Zero-initialise one, and set `out`. */
struct collections {
	struct record_sink *out;
	bool has_safepoints; /* set it once the log has shown one */
	bool has_pauses;

	struct gc_pause held[HELD_PAUSE_LIMIT]; /* a ring, in which only the last may be open */
	size_t first, count;
	struct cycle_cause causes[2]; /* a young cycle can run inside a whole one */
	struct gc_pause cycle;	      /* held while a later line may replace its figures */

	bool has_marked_old;
	int64_t young_live_bytes, old_live_bytes; /* as ZGC last marked them */
	int64_t heap_max_bytes;			  /* 0: not known */
	int heap_max_certainty; /* in per cent; 0: it is only the largest size so far */
	struct log_record record;
};

/* Takes a line that is about GC. False if it shows that a collection's lines were damaged. */
bool collections_add(struct collections *collections, const struct log_line *line);
void collections_add_openj9(struct collections *collections, const struct log_line *line);
void collections_limit_heap(struct collections *collections, int64_t bytes);
/*
 * A safepoint has ended. If collections were in it, sets `pause` to them and returns true.
 * Emits those that came before it.
 */
bool collections_take(struct collections *collections, const struct line_times *times,
		      const struct log_stamp *stamp, struct gc_pause *pause);
/* The log ends in a safepoint: takes a collection that is still open, if there is one. */
void collections_take_rest(struct collections *collections, struct gc_pause *pause);
/* Emits those that have ended, unless a safepoint's line is likely to follow. */
void collections_idle(struct collections *collections);
/* Emits all that is held, a collection that is open as incomplete. */
void collections_finish(struct collections *collections);
