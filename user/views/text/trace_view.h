/* `trace`: a line for each episode, as it happens. */
#pragma once

#include "views/text/printer.h"

struct trace_view {
	struct printer printer;
	int64_t min_ns;
	bool has_legend;
};

void trace_view_init(struct trace_view *view, bool json, int64_t min_ns);
