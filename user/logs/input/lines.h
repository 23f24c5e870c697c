/* Lines, as they are handed from one stage to the next. */
#pragma once

#include "logs/syntax/line.h"

/* Lasts until the next read. */
struct log_lines {
	const struct log_line *items;
	size_t count;
	bool new_file;
	bool idle; /* a pipe has nothing more for now */
};

/* Embed it. */
struct line_stream {
	/* 1 with lines, perhaps none; 0 at the end; a negative errno after saying why. */
	int (*read)(struct line_stream *stream, struct log_lines *lines);
};
