/* The events of log_events.h. */
#include "recording/fields.h"

static const struct field thread_fields[] = {
	FIELD_SIGNED(struct logged_thread, tid),
	FIELD_BOOL(struct logged_thread, waited_for),
	FIELD_ENUM(struct logged_thread, poll_kind, POLL_RETURN),
	FIELD_UNSIGNED(struct logged_thread, poll_pc),
	FIELD_AMOUNT(struct logged_thread, arrive_ns),
	FIELD_AMOUNT(struct logged_thread, resume_ns),
	FIELD_AMOUNT(struct logged_thread, stopped_ns),
};
FIELD_TABLE(thread, struct logged_thread);

static const struct field logged_fields[] = {
	FIELD_TEXT_OR_NULL(struct event_logged, operation),
	FIELD_KIND(struct event_logged),
	FIELD_BOOL(struct event_logged, complete),
	FIELD_AMOUNT(struct event_logged, reach_ns),
	FIELD_AMOUNT(struct event_logged, cleanup_ns),
	FIELD_AMOUNT(struct event_logged, at_ns),
	FIELD_AMOUNT(struct event_logged, leave_ns),
	FIELD_AMOUNT(struct event_logged, total_ns),
	FIELD_AMOUNT(struct event_logged, since_last_ns),
	FIELD_INSTANT(struct event_logged, begin_ns),
	FIELD_INSTANT(struct event_logged, earliest_ns),
	FIELD_INSTANT(struct event_logged, latest_ns),
	FIELD_SIGNED(struct event_logged, last_tid),
	FIELD_TEXT_OR_NULL(struct event_logged, last_thread),
	FIELD_BOOL(struct event_logged, noticed_late),
	FIELD_SIGNED(struct event_logged, passes),
	FIELD_ARRAY(struct event_logged, threads, thread_count, thread_table),
	FIELD_STRUCT(struct event_logged, gc, collection_table),
	FIELD_BOOL(struct event_logged, gc_only),
	FIELD_BOOL(struct event_logged, is_no_collection),
};
FIELD_TABLE(logged, struct event_logged);

static const struct field wait_fields[] = {
	FIELD_TEXT_OR_NULL(struct logged_wait, thread),
	FIELD_RANGE(struct logged_wait, after_ns, 0, AMOUNT_MAX),
	FIELD_RANGE(struct logged_wait, ns, 0, AMOUNT_MAX),
};
FIELD_TABLE(wait, struct logged_wait);

static const struct field log_stall_fields[] = {
	FIELD_ENUM(struct event_log_stall, kind, STALL_KIND_COUNT - 1),
	FIELD_ENUM(struct event_log_stall, heap_wait, HEAP_WAIT_COUNT - 1),
	FIELD_INSTANT(struct event_log_stall, begin_ns),
	FIELD_AMOUNT(struct event_log_stall, overlap_ns),
	FIELD_TEXT_OR_NULL(struct event_log_stall, holder),
	FIELD_ARRAY(struct event_log_stall, waits, wait_count, wait_table),
};
FIELD_TABLE(log_stall, struct event_log_stall);

static const struct field log_followed_fields[] = {
	FIELD_TEXT(struct event_log_followed, path),
	FIELD_BOOL(struct event_log_followed, gc_only),
};
FIELD_TABLE(log_followed, struct event_log_followed);

static const struct field log_gap_fields[] = {
	FIELD_AMOUNT(struct event_log_gap, messages),
};
FIELD_TABLE(log_gap, struct event_log_gap);

static const struct field log_unloading_fields[] = {
	FIELD_AMOUNT(struct event_log_unloading, total_ns),
	FIELD_AMOUNT(struct event_log_unloading, quiesce_ns),
	FIELD_AMOUNT(struct event_log_unloading, setup_ns),
	FIELD_AMOUNT(struct event_log_unloading, scan_ns),
	FIELD_AMOUNT(struct event_log_unloading, post_ns),
	FIELD_AMOUNT(struct event_log_unloading, candidates),
	FIELD_AMOUNT(struct event_log_unloading, loaders),
	FIELD_AMOUNT(struct event_log_unloading, classes),
};
FIELD_TABLE(log_unloading, struct event_log_unloading);

static const struct field log_linking_fields[] = {
	FIELD_TEXT(struct event_log_linking, activity),
	FIELD_AMOUNT(struct event_log_linking, ns),
	FIELD_AMOUNT(struct event_log_linking, count),
};
FIELD_TABLE(log_linking, struct event_log_linking);

const struct event_format log_formats[] = {
	{EVENT_LOGGED, "logged", &logged_table},
	{EVENT_LOG_STALL, "log_stall", &log_stall_table},
	{EVENT_LOG_FOLLOWED, "log_followed", &log_followed_table},
	{EVENT_LOG_GAP, "log_gap", &log_gap_table},
	{EVENT_LOG_UNLOADING, "log_unloading", &log_unloading_table},
	{EVENT_LOG_LINKING, "log_linking", &log_linking_table},
	{0},
};
