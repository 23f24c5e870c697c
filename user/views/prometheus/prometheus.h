/*
 * Metrics in Prometheus's text format; docs/monitoring.md lists them. Their clock is the tick.
 * One thread feeds them, and any other may scrape.
 */
#pragma once

#include "base/text.h"
#include "model/summary.h"

/* A JVM's series outlast it until they have been scraped, within these bounds. */
#define PROMETHEUS_SHORTEST_STAY_NS (20 * NS_PER_S)
#define PROMETHEUS_LONGEST_STAY_NS (120 * NS_PER_S)
#define PROMETHEUS_MAX_EXITED 100
/* For each JVM. Later ones count as "other". */
#define PROMETHEUS_MAX_OPERATIONS 32

/* The series of files stay for good, as nothing will take their place. */
struct prometheus *prometheus_new(bool from_files);
/* `obstacle` is why nothing can be traced, or NULL. */
void prometheus_start(struct prometheus *view, const char *obstacle);
/* Until it has started with no obstacle, appends the reason and returns false. */
bool prometheus_is_ready(struct prometheus *view, struct text *why_not);
/* Traceable or not. */
void prometheus_jvm(struct prometheus *view, const struct jvm_info *jvm);
void prometheus_jvm_gone(struct prometheus *view, uint32_t id);
void prometheus_episode(struct prometheus *view, const struct episode *episode);
/* Each span of a JVM's life once. */
void prometheus_review(struct prometheus *view, const struct diagnosis *diagnosis);
void prometheus_cycle(struct prometheus *view, const struct jvm_info *jvm,
		      const struct collection *cycle);
void prometheus_finding(struct prometheus *view, const struct finding *finding);
void prometheus_tick(struct prometheus *view, int64_t now_ns, const struct summary *so_far,
		     int64_t dropped_lines);
void prometheus_scrape(struct prometheus *view, struct text *out);
void prometheus_free(struct prometheus *view);
