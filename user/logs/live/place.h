/* Where a running JVM's log is. */
#pragma once

#include "logs/live/host.h"
#include "logs/live/outputs.h"

/* Set the first two, and zero the rest. */
struct log_place {
	const struct log_host *host;
	struct jvm *jvm;
	struct log_output output;
	char *path;
	bool path_is_ours; /* else it is as the JVM sees it */
};

/* Each of these returns a descriptor, or a negative errno. */
int log_place_open_output(struct log_place *place, const struct log_output *output);
int log_place_open_given(struct log_place *place, const char *path);
int log_place_open(const struct log_place *place, const char *suffix);
/* The file that the JVM has gone on to under another name, if its names vary. */
int log_place_open_renamed(struct log_place *place);

/* Whether the output goes to this file. `path` may also be a bare name, or "pipe:[INODE]". */
bool log_place_is(const struct log_place *place, const struct log_output *output, const char *path);
void log_place_free(struct log_place *place);
