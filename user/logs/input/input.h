/* A log's bytes as blocks of whole lines, and in UTF-8 if they were UTF-16. */
#pragma once

#include "base/source.h"
#include "logs/syntax/block.h"

#define LOG_LINE_LIMIT (8 << 20)

struct log_input;

/* The source must last. */
struct log_input *log_input_new(struct source *source);
/*
 * For a plain file that is still being written, from the descriptor's offset. A line waits for its
 * newline, and one that is too long or began before that offset is skipped. `fd` is not taken over.
 */
struct log_input *log_input_growing(int fd, const char *name);
/* 1 with a block; 0 when there is no more, or no more yet; a negative errno after saying why. */
int log_input_read(struct log_input *input, struct log_block *block);
/* What else than a log it looks like, to follow its name in a message; or NULL. */
const char *log_input_verdict(const struct log_input *input);
void log_input_free(struct log_input *input);
