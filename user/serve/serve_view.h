/* Feeds the metrics, and prints what is abnormal as `trace` does, without waiting for the reader.
 */
#pragma once

#include "views/trace_view.h"

struct serve_view {
	struct sink sink;
	FILE *out; /* the session opens it */
	struct sink *metrics;
	struct trace_view lines;
	struct outbox *outbox;
	bool live;
};

/* `metrics` is a Prometheus view. */
void serve_view_init(struct serve_view *view, struct sink *metrics, bool json);
void serve_view_free(struct serve_view *view);
