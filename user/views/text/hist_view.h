/* `hist`: a histogram for each thread. */
#pragma once

#include "views/text/printer.h"

struct hist_view {
	struct printer printer;
	int metric;  /* an enum metric; -1: all of them in JSON, `arrive` in text */
	int32_t tid; /* 0: all */
	bool printed_any;
};

void hist_view_init(struct hist_view *view, bool json, int metric, int32_t tid,
		    int64_t interval_ns);
