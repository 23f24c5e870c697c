/* The state behind the metrics: prometheus.c keeps it, and format.c writes it out. */
#pragma once

#include "base/vec.h"
#include "views/prometheus/prometheus.h"

#define BUCKET_COUNT 12
#define MAX_FINDING_KINDS 16
/* A verdict is a cause of delay, or the operation's own work. */
#define VERDICT_WORK CAUSE_COUNT
#define VERDICT_COUNT (CAUSE_COUNT + 1)

extern const int64_t bucket_bounds_ns[BUCKET_COUNT];

struct buckets {
	int64_t counts[BUCKET_COUNT + 1], sum_ns;
};

/* The worst of the last 90 to 120 seconds. */
#define RECENT_SLOTS 4
#define RECENT_SLOT_NS (30 * NS_PER_S)

struct recent {
	int64_t total_ns, held_ns, lost_ns, cause_ns[CAUSE_COUNT];
};

struct operation_series {
	uint64_t key;
	char *label; /* ready to print, as all labels here are */
	int64_t count, total_ns, cause_ns[CAUSE_COUNT];
};

/* A JVM's episodes of one kind. */
struct kind_series {
	bool was_seen;
	int64_t held_ns, lost_ns;
	struct buckets total, reach;
	int64_t abnormal[VERDICT_COUNT], incomplete;
	VEC(struct operation_series) operations;
	struct recent recent[RECENT_SLOTS];
	int64_t stuck_ns; /* the age of the oldest that is stuck */
};

struct finding_series {
	uint64_t key;
	char *label;
	int64_t count, last_ns;
};

struct collection_series {
	int64_t counts[COLLECTION_KIND_COUNT], ns[COLLECTION_KIND_COUNT];
	int64_t live_bytes, max_bytes; /* by the latest that told; 0: none has */
};

struct jvm_series {
	char *labels, *info_labels;
	char *reason_label; /* why it is not traced */
	uint32_t id;
	bool traced, exited, scraped_since_exit;
	int64_t arrival_ns, exit_ns;
	int64_t problem_ns[PROBLEM_COUNT];
	char *neighbour_label; /* of the last that was a problem */
	int64_t neighbour_ns;  /* when that was */
	struct kind_series by_kind[KIND_COUNT];
	struct collection_series collections;
	VEC(struct finding_series) findings;
};

struct metrics {
	VEC(struct jvm_series *) jvms;
	bool is_ready;
	int64_t now_ns, lost_events, damaged_lines, dropped_lines;
};

/* Appends `,name="value"`; without the comma at the start of a text; nothing for NULL. */
void metrics_add_label(struct text *out, const char *name, const char *value);
void metrics_format(const struct metrics *metrics, struct text *out);
