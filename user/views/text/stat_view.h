/* `stat`: the diagnosis first, then the figures behind it. */
#pragma once

#include "views/text/printer.h"

void stat_view_init(struct printer *view, bool json, size_t top, enum ranking ranking);
