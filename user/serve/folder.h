/*
 * Keeps one JVM's lines few. Lines with one key tell one story. Its first is printed at once, and
 * so is one that is twice as bad as any printed. The others are counted, and after a while the
 * worst of them stands for all. That while doubles for as long as the story goes on.
 *
 * A line that finds the minute's allowance spent waits in the same way, so none goes uncounted.
 */
#pragma once

#include "base/text.h"

#define FOLDER_FIRST_WAIT_NS (60 * NS_PER_S)
#define FOLDER_LONGEST_WAIT_NS (16 * FOLDER_FIRST_WAIT_NS)
/* Any 60 s touch two minutes, and the JVM's end adds a line for each story: under 60 in all. */
#define FOLDER_LINES_A_MINUTE 20
#define FOLDER_STORIES 16

/* What a line stands for, itself included. */
struct fold {
	int64_t count, span_ns;
};

struct story {
	uint64_t key;
	int64_t wait_ns; /* 0: this place is free */
	int64_t due_ns, printed_size;
	/* Of those not yet printed. */
	int64_t count, first_ns, last_ns, worst_size, worst_at_ns;
	struct text worst;
};

/* Zero-initialise it, and set `print`. */
struct folder {
	void (*print)(struct folder *folder, const struct text *line, struct fold fold);
	struct story stories[FOLDER_STORIES]; /* the last takes all that find no place */
	int64_t minute, printed;
};

/*
 * Counts a line that bears the time `at_ns`. If it is the worst so far, returns an empty text to
 * write it into; else NULL, so that a storm's lines are never even made. Call folder_tick() after
 * that.
 */
struct text *folder_add(struct folder *folder, uint64_t key, int64_t size, int64_t at_ns,
			int64_t now_ns);
/* Prints what is due. */
void folder_tick(struct folder *folder, int64_t now_ns);
/* Prints all that waits, the earliest first, and frees. */
void folder_finish(struct folder *folder);
