/* `stat`: the diagnosis first, then the figures behind it. */
#pragma once

#include "views/text/printer.h"

struct stat_view {
	struct printer printer;
	size_t top;
};

void stat_view_init(struct stat_view *view, bool json, size_t top, enum ranking ranking);
