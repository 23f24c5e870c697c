/* Where the result goes: -o, or stdout. */
#pragma once

#include <stdio.h>

#include "cli/options.h"

struct output {
	FILE *file;
	const char *path; /* NULL: stdout */
	bool is_new, has_begun;
	int error; /* of the first write that failed */
};

/*
 * Fails if -o or --record is one of the inputs. An old file stays as it is until a result is
 * written.
 */
int output_open(struct output *output, const struct options *options);

/* Returns whether it can still be written. */
bool output_flush(struct output *output);
/*
 * Reports a failed write, but not a reader that has had enough. Removes a file that got no result.
 */
int output_close(struct output *output, bool has_result);
