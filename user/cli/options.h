/* The command line, parsed. */
#pragma once

#include <sys/types.h>

#include "model/summary.h"

struct options {
	/* The source: exactly one of these. */
	VEC(pid_t) pids;
	bool all;
	char **program; /* after "--"; NULL ends it */
	VEC(const char *) files;

	int64_t duration_ns; /* 0: until Ctrl-C or the JVM's exit */
	bool json;
	const char *output, *log, *record;
	size_t buffer_bytes; /* of the ring buffer; 0: by the number of CPUs */

	size_t top;	      /* stat */
	enum ranking ranking; /* stat */
	int64_t min_ns;	      /* trace */
	int metric;	      /* hist: an enum metric, or -1 for all */
	pid_t tid;	      /* hist; 0: all */
	int64_t interval_ns;  /* hist; 0: once, at the end */
	const char *listen;   /* serve; NULL: its default */
	bool sample_tiers;    /* look for tier3-contention: on by default, but not in serve */
	bool reports_health;  /* serve */
};

enum exit_status {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
};

/* Each is in the file of its name, and returns the exit status. */
int command_list(const struct options *options);
int command_check(const struct options *options);
int command_stat(const struct options *options);
int command_trace(const struct options *options);
int command_hist(const struct options *options);
int command_record(const struct options *options);
int command_report(const struct options *options);
int command_serve(const struct options *options);
