/* Feeds the metrics, and prints what is abnormal as `trace` does. */
#pragma once

#include "views/prometheus/prometheus.h"
#include "views/text/trace_view.h"

struct serve_view {
	struct sink sink;
	FILE *out; /* the session opens it */
	struct prometheus *metrics;
	struct trace_view lines;
	struct outbox *outbox;
	bool from_files;
};

/* Files can wait for the reader, so none of their lines is dropped. */
void serve_view_init(struct serve_view *view, struct prometheus *metrics, bool json,
		     bool from_files);
void serve_view_free(struct serve_view *view);
