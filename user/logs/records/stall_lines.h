/* Turns one JVM's lines about threads that waited into stalls. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "logs/records/record.h"

/* Zero-initialise one, and set `out`. */
struct stall_lines {
	struct record_sink *out;

	/* The stall that is open. Its waits' instants count from its first line's stamp. */
	struct event_log_stall open;
	VEC(struct logged_wait) waits;
	struct log_stamp first;
	int64_t begin_ns, end_ns;
	bool has_no_end; /* its threads wait for JNI critical regions to be left */
	struct arena names;

	bool has_previous;
	struct log_stamp previous_end;
	struct log_record record;
};

static inline bool line_is_about_stall(const struct log_line *line)
{
	return line->kind >= LINE_STALL && line->kind <= LINE_STALLS_ENDED;
}

void stall_lines_add(struct stall_lines *stalls, const struct log_line *line);
/* Emits the open stall, unless its threads still wait. */
void stall_lines_flush(struct stall_lines *stalls);
void stall_lines_free(struct stall_lines *stalls);
