/* A log's lines, block by block and in order. A long file is parsed on two CPUs. */
#pragma once

#include "logs/input/input.h"
#include "logs/syntax/parse.h"

struct log_batches;

/* Takes over `input`. Only a finished, regular file may be read `ahead`, and only once. */
struct log_batches *log_batches_new(struct log_input *input, bool ahead);
/*
 * 1 with a batch, which may be empty and lasts until the next call; 0 when the input has no more,
 * or no more yet; a negative errno after saying why.
 */
int log_batches_next(struct log_batches *batches, struct log_batch **batch);
/* NULL is allowed. */
void log_batches_free(struct log_batches *batches);
