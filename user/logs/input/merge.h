/* The lines of a GC log and of the same JVM's safepoint log, as if one file held both. */
#pragma once

#include "base/vec.h"
#include "logs/input/file.h"

struct merge_side {
	struct line_stream *stream; /* NULL once it has ended */
	struct log_lines lines;
	size_t next;
};

struct log_merge {
	struct line_stream stream;
	struct merge_side safepoints, collections;
	VEC(struct log_line) lines;
	bool started;
	struct log_stamp reference; /* that of the safepoint which ended last, or ends next */
	int64_t claimed_ns;	    /* by the collections that were put before that one */
	struct line_gc last_claim;
	uint64_t own_kinds; /* a bit for each kind of line that the safepoints' log has */
};

/* Both streams must last. */
void log_merge_init(struct log_merge *merge, struct line_stream *safepoints,
		    struct line_stream *collections);
void log_merge_free(struct log_merge *merge);

/*
 * Whether the two were written by one JVM at the same time: 1, 0, or a negative errno after saying
 * why. Both have been looked at. It reads them as far as it must.
 */
int log_files_belong_together(struct log_file *safepoints, struct log_file *collections);
