/* HdrHistogram's interval log: a histogram for each second that had an episode. */
#pragma once

#include <stdio.h>

#include "model/sink.h"

struct sink *hlog_view_new(FILE **out);
void hlog_view_free(struct sink *sink);
