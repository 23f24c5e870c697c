/* What tells one JVM's lines from those of another, and from those after its restart. */
#pragma once

#include "logs/syntax/line.h"

/* As the lines of its VM thread have it. Start with `last` as LOG_STAMP_NONE, and zero the rest. */
struct log_process {
	int32_t pid, id;
	struct log_stamp last;
	int64_t serial;
	bool openj9, has_summaries, has_rows;
};

/* A lone number is the PID or the TID. Either way, it stays the same on the VM thread's lines. */
static inline bool log_process_wrote(const struct log_process *process,
				     const struct log_stamp *stamp)
{
	if (stamp->pid && process->pid)
		return stamp->pid == process->pid;
	return !stamp->id || !process->id || stamp->id == process->id;
}

/* Whether the line, which is written in order, is of a later JVM with the same PID or none. */
bool log_process_ended_before(const struct log_process *process, const struct log_line *line,
			      bool new_file);
/* Takes in such a line. Returns whether it told the time. */
bool log_process_follow(struct log_process *process, const struct log_line *line);
