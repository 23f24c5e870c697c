/*
 * Metrics in Prometheus's text format; docs/monitoring.md lists them. Its clock is the sink's tick.
 * One thread feeds the sink, and any other may scrape.
 */
#pragma once

#include "base/text.h"
#include "model/sink.h"

/* A JVM's series outlast it until they have been scraped, within these bounds. */
#define PROMETHEUS_SHORTEST_STAY_NS (20 * NS_PER_S)
#define PROMETHEUS_LONGEST_STAY_NS (120 * NS_PER_S)
#define PROMETHEUS_MAX_EXITED 100
/* For each JVM. Later ones count as "other". */
#define PROMETHEUS_MAX_OPERATIONS 32

struct sink *prometheus_view_new(void);
void prometheus_scrape(struct sink *sink, struct text *out);
void prometheus_count_dropped_lines(struct sink *sink, int64_t so_far);
void prometheus_view_free(struct sink *sink);
