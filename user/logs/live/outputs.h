/* Where a JVM's options send its logs. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

enum log_level {
	LEVEL_OFF, /* or too high for any safepoint */
	LEVEL_INFO,
	LEVEL_DEBUG,
	LEVEL_TRACE,
};

struct log_output {
	int fd;		      /* 1 or 2 for a standard stream; 0 for a file */
	const char *name;     /* the file, as the options have it */
	enum log_level level; /* of the tag `safepoint` */
	bool has_collections;
	bool numbered; /* JDK 8 rotates it: the present file is NAME.N.current */
};

typedef VEC(struct log_output) log_outputs;

/* `options` ends with NULL. Names are in the arena. */
void log_outputs_parse(const char *const *options, struct arena *arena, log_outputs *outputs);
/* Whether the last component of `path` is the output's file, or one that it was rotated to. */
bool log_output_names(const struct log_output *output, const char *path);
