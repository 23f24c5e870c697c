/* The commands and their options, in one place for the parser and for --help. */
#pragma once

#include "cli/options.h"

enum command_bit {
	LIST = 1,
	STAT = 2,
	TRACE = 4,
	HIST = 8,
	RECORD = 16,
	REPORT = 32,
	SERVE = 64,
	CHECK = 128,
	TOP = 256,
	DIFF = 512,
	WITH_SOURCE = STAT | TRACE | HIST | RECORD | REPORT | SERVE,
	EVERY = LIST | CHECK | TOP | DIFF | WITH_SOURCE,
};

struct command {
	const char *name;
	enum command_bit bit;
	int (*run)(const struct options *options);
	const char *arguments, *purpose, *examples;
};

/* Those with no letter count on from here. */
enum option_key {
	OPTION_ALL = 256,
	OPTION_NAMESPACE,
	OPTION_CGROUP,
	OPTION_JSON,
	OPTION_LOG,
	OPTION_RECORD,
	OPTION_KEEP,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_BUFFER,
	OPTION_BUDGET,
	OPTION_FORMAT,
	OPTION_TOP,
	OPTION_BY,
	OPTION_MIN,
	OPTION_METRIC,
	OPTION_LISTEN,
	OPTION_STALLS,
	OPTION_TIERS,
	OPTION_VERSION,
};

struct option_spec {
	const char *name;
	int key;
	unsigned commands;
	const char *value; /* NULL: it takes none */
	const char *purpose;
};

/* Each ends with an entry that has no name. */
extern const struct command commands[];
extern const struct option_spec option_specs[];

/* Of one command, or with NULL of them all. */
void print_help(const struct command *only);
