/* What a trace knows about one JVM. Any text may be NULL: not known. */
#pragma once

#include "model/process_names.h"

struct jvm_flag {
	const char *name;
	int64_t value;
};

/* What stands in the way of tracing. Both are NULL if nothing does. */
struct obstacle {
	const char *name; /* one word, for metrics */
	const char *text; /* the cause and the cure */
};

struct jvm_info {
	uint32_t id;	 /* from 1, unique within a trace, which a PID is not */
	int32_t pid;	 /* 0: not known */
	int32_t feature; /* 17 for JDK 17.0.15; 0: not known */
	const char *version, *main;
	const char *container, *pod, *cgroup; /* the first two are IDs */
	const char *namespace, *pod_name, *container_name;
	const char *unit;	    /* of systemd, outside a container */
	int64_t memory_limit_bytes; /* the lowest of its cgroup and those above; 0: none is known */

	bool traceable;
	const char *obstacle; /* if it is not: the name of the first limit */
	bool from_log;	      /* known from its log alone */
	/* That log's dates have no zone, and were read as if in the local one. */
	bool zone_is_unknown;
	/* What cannot be traced, why, and what would give more. */
	const char *const *limits;
	size_t limit_count;

	/*
	 * The boolean and integer flags that advice and findings look at, where this JVM has them.
	 */
	const struct jvm_flag *flags;
	size_t flag_count;

	/* Which phases its own log line shows apart. A safepoint's fields follow the log. */
	bool logs_cleanup, logs_leave;
	bool cleanup_in_reach; /* before 17.0.8 */
	bool log_is_async;
	/* No barrier: threads stop and resume through locks, as on JDK 8 and 11. */
	bool stops_by_lock;

	/* Trace clock minus the JVM's CLOCK_MONOTONIC: not 0 across time namespaces. */
	int64_t clock_offset_ns;
	/* The zero of its log's uptime, on the trace clock; 0: not known. */
	int64_t uptime_origin_ns;
};

/*
 * Whether somebody could mean this JVM by that name: its main class or jar, with or without the
 * package or folder; its container or unit; or its pod, as NAME, NAMESPACE/NAME or up to a dash in
 * NAME.
 */
bool jvm_info_answers_to(const struct jvm_info *info, const char *name);

struct process_names jvm_info_names(const struct jvm_info *info);

/* False when the JVM has no such flag, or its flags are not known. */
bool jvm_info_flag(const struct jvm_info *info, const char *name, int64_t *value);
/* Whether the JVM has this flag and it is not 0. */
bool jvm_info_flag_is_set(const struct jvm_info *info, const char *name);

struct jvm_info *jvm_info_copy(struct arena *arena, const struct jvm_info *info);
