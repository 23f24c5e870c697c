/* The Trace Event format, for Perfetto: a process for each JVM and a track for each thread. */
#pragma once

#include <stdio.h>

#include "model/sink.h"

struct sink *trace_event_view_new(FILE **out);
void trace_event_view_free(struct sink *sink);
