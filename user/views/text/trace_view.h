/* `trace`: a line for each safepoint, as it happens. */
#pragma once

#include "views/text/printer.h"

struct trace_view {
	struct printer printer;
	int64_t min_ns;
};

void trace_view_init(struct trace_view *view, bool json, int64_t min_ns);
