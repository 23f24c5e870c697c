/* Feeds the metrics, and the lines. */
#pragma once

#include "serve/lines.h"
#include "views/prometheus/prometheus.h"

struct serve_view {
	struct sink sink;
	FILE *out; /* the session opens it */
	struct prometheus *metrics;
	struct serve_lines lines;
	struct outbox *outbox;
	bool from_files;
};

/* Files can wait for the reader, so none of their lines is dropped. */
void serve_view_init(struct serve_view *view, struct prometheus *metrics, bool json, int64_t min_ns,
		     bool from_files);
void serve_view_free(struct serve_view *view);
