/* The command line, parsed. */
#pragma once

#include "cli/budget.h"
#include "cli/selection.h"
#include "jvm/jvm.h"
#include "jvm/process/scope.h"

struct options {
	/* The source: exactly one of these. */
	pid_list pids; /* the running JVMs that -p names */
	bool all;
	char **program; /* after "--"; NULL ends it */
	VEC(const char *) files;
	struct selection selection;
	struct scope scope; /* narrows `all`, and list */

	int64_t duration_ns; /* 0: until Ctrl-C or the JVM's exit */
	bool json;
	const char *output, *log, *record;
	size_t buffer_bytes; /* of the ring buffer; 0: by the number of CPUs */
	int64_t keep_bytes;  /* `record` is a flight recorder's folder of this size; 0: a file */

	struct budget budget;	    /* stat */
	const char *format;	    /* report; NULL: by the file's ending */
	size_t top;		    /* stat */
	enum ranking ranking;	    /* stat */
	int64_t min_ns;		    /* trace and serve; NS_UNKNOWN: not given */
	int metric;		    /* hist: an enum metric, or -1 for all */
	pid_t tid;		    /* hist; 0: all */
	int64_t interval_ns;	    /* hist and top; 0: their default */
	const char *listen;	    /* serve; NULL: its default */
	int64_t stall_threshold_ns; /* 0: off */
	bool sample_tiers;	    /* look for tier3-contention: on by default, but not in serve */
	bool reports_health;	    /* serve */
};

enum exit_status {
	EXIT_DONE,
	EXIT_FAILED,
	EXIT_USAGE,
	EXIT_OVER_BUDGET = 4,
};

/* Each is in the file of its name, and returns the exit status. */
int command_list(const struct options *options);
int command_check(const struct options *options);
int command_stat(const struct options *options);
int command_top(const struct options *options);
int command_diff(const struct options *options);
int command_trace(const struct options *options);
int command_hist(const struct options *options);
int command_record(const struct options *options);
int command_report(const struct options *options);
int command_serve(const struct options *options);
