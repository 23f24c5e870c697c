/*
 * What sources produce and the analysis consumes; a recording holds exactly these.
 * Instants are on the trace clock: the kernel's CLOCK_MONOTONIC when tracing, any clock that never
 * goes back for a log. What an event points to lasts until the call that was given it returns.
 */
#pragma once

#include "model/figures_events.h"
#include "model/finding_events.h"
#include "model/jvm_info.h"
#include "model/log_events.h"
#include "model/operation_events.h"
#include "model/stall_events.h"
#include "model/traced_events.h"

/* Recordings go by the names in recording/, so these may be reordered. */
enum event_type {
	EVENT_START,	/* first, once */
	EVENT_JVM,	/* before that JVM's other events */
	EVENT_JVM_GONE, /* after them: it exited, or the trace is ending */
	EVENT_TICK,	/* everything up to this instant has been delivered */
	EVENT_LOSS,
	EVENT_NOTE,
	EVENT_UNTRACED, /* `info`: a JVM that was selected, but cannot be traced */
	EVENT_UNTRACED_GONE,
	EVENT_BLIND_SPOTS,
	EVENT_FIGURES,
	TRACED_EVENT_TYPES,
	OPERATION_EVENT_TYPES,
	STALL_EVENT_TYPES,
	LOG_EVENT_TYPES,
	FINDING_EVENT_TYPES,
	EVENT_TYPE_COUNT
};

static inline bool is_traced_event(enum event_type type)
{
	return type >= EVENT_THREAD && type <= EVENT_REQUESTED;
}

static inline bool is_stall_event(enum event_type type)
{
	return type >= EVENT_STALLS_WATCHED && type <= EVENT_LOAD;
}

struct event_start {
	int64_t wall_ns;      /* at the event's time; NS_UNKNOWN from a log without dates */
	bool live;	      /* from probes, even when replayed */
	int32_t cpus;	      /* that the host has online; 0: not known */
	const char *obstacle; /* why a trial probe failed; NULL if none did */

	/* Of a flight recorder: which run of it, and the segment's number from 1. Else 0. */
	uint64_t series;
	uint32_t segment;
	/* Of an excerpt: only this much counts, though events come from around it too. Else 0. */
	int64_t span_ns;
};

struct event_jvm_gone {
	bool exited;
	bool may_return;  /* only its recording ends: EVENT_JVM comes again, or this without it */
	bool unconfirmed; /* no probe fired, and the JVM's own count does not vouch for that */
	uint64_t serial;  /* the ID of its last safepoint, which may have been lost */

	/* When a signal that kills was sent to it, and by whom; 0: none was seen. */
	int64_t killed_ns;
	struct sleep_reason killer;

	/* What CPU quotas did to its cgroup since EVENT_JVM. NS_UNKNOWN without one. */
	int64_t throttled_ns; /* summed over CPUs */
	/* Of the quota that throttled most, where `quota_cgroup` is not NULL. */
	int64_t throttled_periods, periods, quota_ns, period_ns;
	const char *quota_cgroup;
};

/* Counts since the last such event. */
struct event_loss {
	int64_t events, damaged_lines;
};

/* Something that the result lacks, for whoever reads it. */
struct event_note {
	const char *text;
	bool is_of_unread; /* a part of the source was not read, and may have had episodes */
};

/* What the trace of one JVM does not see, until the next such event. */
struct event_blind_spots {
	bool unconfirmed;		  /* as in EVENT_JVM_GONE, so far */
	bool lacks_stalls, lacks_threads; /* the second: the stalls of some of them */
};

struct event {
	enum event_type type;
	uint32_t jvm; /* jvm_info.id; 0: none */
	int64_t time_ns;
	union {
		struct event_start start;
		struct jvm_info info;
		struct event_jvm_gone gone;
		struct event_loss loss;
		struct event_note note;
		struct event_blind_spots blind_spots;
		struct event_figures figures;
		TRACED_EVENT_MEMBERS;
		OPERATION_EVENT_MEMBERS;
		STALL_EVENT_MEMBERS;
		LOG_EVENT_MEMBERS;
		FINDING_EVENT_MEMBERS;
	};
};

/* Where events go: the analysis, a recording, or both. Embed it. */
struct event_sink {
	void (*event)(struct event_sink *sink, const struct event *event);
};
