/* What the processes that keep traced threads from their CPUs are called. Zero-initialise it. */
#pragma once

#include <sys/types.h>

#include "base/table.h"
#include "model/process_names.h"

struct neighbours {
	struct table by_pid;
	int64_t started_ns; /* this table */
};

/* For a process that has just had a CPU for `ns`. The texts last until the next call. */
struct process_names neighbours_names(struct neighbours *neighbours, pid_t pid, const char *comm,
				      int64_t now, int64_t ns);
void neighbours_free(struct neighbours *neighbours);
