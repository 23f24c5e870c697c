/*
 * Something worth saying that is not one episode's verdict. docs/findings.md defines the figures.
 * A number that is negative and a text that is NULL are not known.
 */
#pragma once

#include "model/finding_events.h"
#include "model/jvm_info.h"
#include "model/kind.h"

struct deoptimization {
	bool discarded_all;
	int64_t methods, pauses, pause_ns;
	int64_t recompiled, recompile_ns, recompile_window_ns;
};

struct loader_batch {
	int64_t loaders, per_loader_ns;
};

struct unloading {
	int64_t rounds, classes, loaders, per_loader_ns;
	int64_t class_ns, max_class_ns, purge_ns, code_ns;
	/* Only OpenJ9's log has these. */
	int64_t quiesce_ns, setup_ns, scan_ns, post_ns, candidates;
	/* Of the pauses that held a round. */
	int64_t pauses, pause_ns, max_pause_ns, other_ns;
	const char *operation;
	bool heap_is_full;
	/*
	 * The smallest and the largest round, and whether each loader cost much more in the latter.
	 */
	struct loader_batch few, many;
	bool cost_grows;
};

/* The rows of -Xlog:perf+class+link. */
enum linking_activity {
	LINKING_CLINIT,
	LINKING_METHODS,
	LINKING_ADAPTERS,
	LINKING_INVOKEDYNAMIC,
	LINKING_INVOKEHANDLE,
	LINKING_METHOD_HANDLE,
	LINKING_METHOD_TYPE,
	LINKING_ACTIVITIES
};

struct loading {
	/* What the JVM's counters grew by, in `window_ns` or, if `launched`, since its start. */
	struct event_loading cost;
	int64_t window_ns, load_ns, shared_percent;
	bool uses_cds;
	struct {
		int64_t ns, count;
	} logged[LINKING_ACTIVITIES];
};

/* Why a method stays in tier 3. */
enum tier3_reason {
	TIER3_UNKNOWN,
	TIER3_FLAG,
	TIER3_CODE_CACHE_FULL,
	TIER3_NOT_COMPILABLE,
};

#define TIER3_LISTED 4

struct tier3 {
	struct {
		const char *name;
		int64_t cpu_percent;
	} hottest[TIER3_LISTED];
	uint8_t reason; /* this and `cpus` are of the very hottest */
	int64_t cpus, methods, cpu_percent, samples;
};

struct storm {
	enum episode_kind kind;
	const char *operation;
	int64_t count, total_ns, duration_ns, per_second;
	int64_t others, others_ns; /* of any other operation meanwhile */
	const char *thread;
	int64_t tid, requested;
};

/* One pause that a JVM's log and the probes give differently. */
struct log_difference {
	const char *log;
	struct pause_figures {
		const char *operation;
		int64_t total_ns, reach_ns;
	} traced, logged;
};

struct log_agreement {
	const char *log;
	bool has_lines;
	int64_t traced, joined, differing, not_logged, not_traced;
};

/* Which member of a finding is set. Each has a row in finding.c, and in views/words/findings.c. */
enum finding_form {
	FINDING_DEOPTIMIZATION,
	FINDING_UNLOADING,
	FINDING_LOADING,
	FINDING_TIER3,
	FINDING_STORM,
	FINDING_LOG_DIFFERENCE,
	FINDING_LOG_AGREEMENT,
	FINDING_FORM_COUNT
};

struct finding {
	const struct jvm_info *jvm;
	const char *kind; /* as in the JSON; a constant */
	int64_t begin_ns; /* since the trace's start; NS_UNKNOWN if it has no one moment */
	enum finding_form form;
	union {
		struct deoptimization deoptimization;
		struct unloading unloading;
		struct loading loading;
		struct tier3 tier3;
		struct storm storm;
		struct log_difference log_difference;
		struct log_agreement log_agreement;
	};
};

/* One of that form with no figure known. */
struct finding finding_blank(const struct jvm_info *jvm, const char *kind, enum finding_form form);
/* A deep copy, but for `jvm`. */
struct finding *finding_copy(struct arena *arena, const struct finding *finding);

/* A JSON field of a finding: `text` where that is set, else `value`. */
struct figure {
	const char *name;
	int64_t value;
	const char *text;
};

/* Gives the known figures one by one, from a `position` of 0. False after the last. */
bool finding_next_figure(const struct finding *finding, size_t *position, struct figure *figure);
