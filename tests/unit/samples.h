/* Safepoints for the tests of views, and a file in memory for what they write. */
#pragma once

#include <stdio.h>

#include "model/sink.h"

#define HOSTILE_NAME "</script><img src=x onerror=alert(1)>\"a\";b\\\n<!--\x1b[2J\xff"

extern const struct jvm_info sample_jvm;

/* `thread` holds up the reach for `delay_ns`, as the last of `threads`. The work takes 100 us. */
struct episode *sample_safepoint(struct arena *arena, int64_t begin_ns, int64_t delay_ns,
				 enum cause cause, const char *thread, size_t threads);

struct captured {
	FILE *file;
	char *text;
	size_t length;
};

void capture_open(struct captured *captured);
/* Starts the view, live, with sample_jvm. */
void sample_start(struct sink *view);
/* Ends the view, which must succeed, and closes the file. The caller frees `text`. */
void capture_end(struct captured *captured, struct sink *view, const struct summary *summary);
size_t count_occurrences(const char *text, const char *part);

#define assert_contains(text, part)                                  \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("no %s in\n%.4000s", part, (text)); \
	} while (0)
