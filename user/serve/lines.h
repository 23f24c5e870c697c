/* What `serve` prints: few lines, each of which says when, which JVM, what and why. */
#pragma once

#include "base/table.h"
#include "views/text/printer.h"

/* Each JVM is diagnosed afresh this often. */
#define REVIEW_NS (15 * NS_PER_S)

struct serve_lines {
	struct printer printer;
	int64_t min_ns;
	struct table jvms; /* by id */
};

/* `min_ns` may be NS_UNKNOWN, for the default. */
void serve_lines_init(struct serve_lines *lines, bool json, int64_t min_ns);
