/* One finished log. */
#pragma once

#include "logs/input/batches.h"
#include "logs/input/lines.h"

struct log_file {
	struct source *source;

	/* What a look at its start has found. */
	bool gc_only; /* it has collections, and no safepoint among the first of them */
	/* The line that ends its first safepoint, or else collection; LINE_DAMAGED for none. */
	struct log_line first;
	struct log_stamp start; /* of its first line about a pause, which may span many files */

	/* What the last reading has found, so far. */
	size_t safepoints, collections, damaged;
	struct log_stamp end; /* of its last such line, once it has been read to its end */
	const char *verdict;  /* what else it is, if it looks like something else */
};

/* Zero-initialise one to start. */
struct log_reader {
	struct line_stream stream;
	struct log_file *file; /* NULL while none is open */
	size_t copied;	       /* set it to leave out so many of the file's first pauses */

	struct log_input *input;
	struct log_batches *batches;
	struct log_stamp last;
	bool fresh, in_xml;
	int64_t depth; /* since the last record, which is always near the root */
};

/* The source must last. */
void log_file_init(struct log_file *file, struct source *source);
/* Looks at the start of a rereadable file. Returns 0, or a negative errno after saying why. */
int log_file_look(struct log_file *file);

static inline size_t log_file_pauses(const struct log_file *file)
{
	return file->gc_only ? file->collections : file->safepoints;
}

/* Returns 0, or a negative errno after saying why. */
int log_reader_open(struct log_reader *reader, struct log_file *file);
/* Does nothing if none is open. */
void log_reader_close(struct log_reader *reader);
