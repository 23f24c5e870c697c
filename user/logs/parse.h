/* Picks the lines that matter out of a log of any kind. */
#pragma once

#include "logs/input.h"
#include "logs/line.h"

#define LOG_NESTING_LIMIT 10000
#define LOG_BATCH_LINES 1024

/* Lines in the order of the text, with their names. */
struct log_batch {
	size_t count, names_used;
	struct log_line lines[LOG_BATCH_LINES];
	char names[32 * LOG_BATCH_LINES + LOG_NAME_LIMIT + 1];
};

struct log_parser;

/* Takes over `input`. With `lenient`, what is past a limit counts as damage, and is not refused. */
struct log_parser *log_parser_new(struct log_input *input, const char *name, bool lenient);
/*
 * Refills the batch from at most one block of text, so it may stay empty.
 * 1, or 0 when the input has no more, or a negative errno after saying why.
 */
int log_parser_read(struct log_parser *parser, struct log_batch *batch);
void log_parser_free(struct log_parser *parser);
