/* What the lines of one JVM add up to. */
#pragma once

#include "logs/syntax/line.h"
#include "model/event.h"

/* An event that has no JVM and no instants yet. */
struct log_record {
	struct event event;
	struct log_stamp stamp;
	int64_t begun_ns; /* a safepoint began so long before the stamp */
};

/* Embed it. The callee may change the record. */
struct record_sink {
	void (*record)(struct record_sink *sink, struct log_record *record);
};

static inline struct event *log_record_start(struct log_record *record, enum event_type type,
					     const struct log_stamp *stamp)
{
	record->event.type = type;
	record->stamp = *stamp;
	record->begun_ns = 0;
	return &record->event;
}

/* A safepoint of which only the times are known. */
static inline struct event_logged *log_record_logged(struct log_record *record,
						     const char *operation,
						     const struct line_times *times,
						     const struct log_stamp *stamp)
{
	struct event_logged *logged = &log_record_start(record, EVENT_LOGGED, stamp)->logged;

	logged->operation = operation;
	logged->kind = KIND_SAFEPOINT;
	logged->noticed_late = false;
	logged->complete = times->total_ns != NS_UNKNOWN;
	logged->reach_ns = times->reach_ns;
	logged->cleanup_ns = times->cleanup_ns;
	logged->at_ns = times->at_ns;
	logged->leave_ns = times->leave_ns;
	logged->total_ns = times->total_ns;
	logged->since_last_ns = times->since_last_ns;
	logged->begin_ns = logged->earliest_ns = logged->latest_ns = NS_UNKNOWN;
	logged->last_tid = logged->passes = 0;
	logged->last_thread = NULL;
	logged->threads = NULL;
	logged->thread_count = 0;
	logged->gc = no_collection;
	logged->gc_only = logged->is_no_collection = false;
	record->begun_ns = line_times_begun_ns(times);
	return logged;
}
