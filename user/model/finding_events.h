/* The evidence for findings. Part of event.h. Any amount may be NS_UNKNOWN. */
#pragma once

#include "model/cause.h"

/* The JIT compilers' totals since the JVM's start. */
struct event_compiled {
	int64_t methods, ns;
};

/* Compiled methods were invalidated inside the safepoint that holds `at_ns`. */
struct event_invalidated {
	int64_t at_ns;
	int64_t methods;
	bool dependencies_known; /* if not, a redefinition discards every method */
	struct event_compiled before;
};

/* Classes were unloaded inside the safepoint that holds `at_ns`. */
struct event_unloaded {
	int64_t at_ns;
	int64_t loaders, classes;
	int64_t unlink_ns, code_ns, purge_ns;
};

/* The class loading totals since the JVM's start. The times do not overlap, and sum all threads. */
struct event_loading {
	bool launched; /* traced from its start, so all of these count */
	bool has_own_archive;
	bool alters_modules;	/* as --patch-module does, which rules CDS out */
	int64_t loaded, shared; /* `loaded` includes those from the CDS archive */
	int64_t linked, verified, initialized;
	int64_t total_ns, link_ns, verify_ns, initialize_ns;
	/* Reading the JDK's own classes, and archived ones. These may overlap the times above. */
	int64_t boot_ns, archive_ns;
};

struct tier3_method {
	const char *name;
	int32_t samples;
	int32_t contended; /* those at which another CPU ran it too */
	int32_t cpus;	   /* the most that ran it at once */
	bool not_c2_compilable;
};

/* Where the JVM's threads ran in about a second. */
struct event_tiers {
	int32_t samples;
	bool code_cache_full;
	const struct tier3_method *methods;
	size_t method_count;
};

#define FINDING_EVENT_TYPES \
	EVENT_COMPILED, EVENT_INVALIDATED, EVENT_UNLOADED, EVENT_LOADING, EVENT_TIERS

/* Two of a log's events are evidence too. */
#define is_finding_event(type)                                                                   \
	(((type) >= EVENT_COMPILED && (type) <= EVENT_TIERS) || (type) == EVENT_LOG_UNLOADING || \
	 (type) == EVENT_LOG_LINKING)

#define FINDING_EVENT_MEMBERS                 \
	struct event_compiled compiled;       \
	struct event_invalidated invalidated; \
	struct event_unloaded unloaded;       \
	struct event_loading loading;         \
	struct event_tiers tiers
