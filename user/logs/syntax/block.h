/* A stretch of a log's text. */
#pragma once

#include "base/util.h"

/* So many bytes past a block's end may be read, and mean nothing. */
#define LOG_BLOCK_SLACK 128

/* Ends with a newline. Zero-initialise one, use it for every read, and then free its text. */
struct log_block {
	char *text;
	size_t length, capacity;
	bool cut; /* the input's last line had no newline of its own */
};
