/* Picks the lines that matter out of a block of a log of any kind. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "logs/syntax/block.h"
#include "logs/syntax/line.h"

#define LOG_NESTING_LIMIT 10000

/* Zero-initialise one to start. */
struct log_batch {
	VEC(struct log_line) lines;    /* in the order of the text */
	uint32_t counts[LINE_NESTING]; /* of the lines of each kind before that one */
	struct arena names;
};

/* Refills the batch, and may change the block. Blocks can be parsed in any order, on any thread. */
void log_parse(struct log_block *block, struct log_batch *batch);
void log_batch_free(struct log_batch *batch);
