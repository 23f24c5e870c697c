/* The files of a log that is being written, one after another, across rotation. */
#pragma once

#include <sys/stat.h>

#include "base/util.h"

#define TAIL_MEMORY 32

/* Embed it, and zero-initialise the rest. */
struct log_tail {
	/* Opens the log's name with this suffix, if that is a regular file; or a negative errno. */
	int (*open)(struct log_tail *tail, const char *suffix);
	/* Times of change are coarse, and may not tell the files that were read from the next. */
	struct stat finished[TAIL_MEMORY];
	size_t finished_count;
	int archive; /* the number that the last of them was given */
};

/* The last bytes that were read from a file. */
struct log_bookmark {
	char bytes[64];
	size_t length;
	off_t offset; /* of the first */
};

/* At the descriptor's offset. */
void log_bookmark_set(struct log_bookmark *bookmark, int fd);
/* False once the file has been emptied, even if it has grown as long again. */
bool log_bookmark_holds(const struct log_bookmark *bookmark, int fd);

/*
 * The file that was written after `fd`, or a negative errno while that is still the log.
 * Read `fd` to its end after this call, too. Sets `gap` if files in between may be gone.
 */
int log_tail_next(struct log_tail *tail, int fd, bool *gap);
