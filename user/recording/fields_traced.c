/* The events of event.h itself, and of traced_events.h. */
#include "recording/fields.h"

struct text_item {
	const char *text;
};

struct tid_item {
	int32_t tid;
};

static const struct field text_item_fields[] = {
	FIELD_TEXT(struct text_item, text),
};
FIELD_TABLE(text_item, struct text_item);

static const struct field tid_item_fields[] = {
	FIELD_SIGNED(struct tid_item, tid),
};
FIELD_TABLE(tid_item, struct tid_item);

static const struct field flag_fields[] = {
	FIELD_TEXT(struct jvm_flag, name),
	FIELD_SIGNED(struct jvm_flag, value),
};
FIELD_TABLE(flag, struct jvm_flag);

static const struct field frame_fields[] = {
	FIELD_TEXT(struct frame, name),
	FIELD_SIGNED(struct frame, line),
	FIELD_ENUM(struct frame, kind, FRAME_NATIVE),
	FIELD_ENUM(struct frame, tier, 4),
};
SHARED_FIELD_TABLE(frame, struct frame);

static const struct field sleep_fields[] = {
	FIELD_ENUM(struct sleep_reason, kind, SLEEP_KIND_COUNT - 1),
	FIELD_ENUM(struct sleep_reason, role, ROLE_COUNT - 1),
	FIELD_TEXT_OR_NULL(struct sleep_reason, subject),
	FIELD_SIGNED(struct sleep_reason, pid),
	FIELD_UNSIGNED(struct sleep_reason, signal),
};
SHARED_FIELD_TABLE(sleep, struct sleep_reason);

static const struct field counters_fields[] = {
	FIELD_UNSIGNED(struct run_counters, faults),
	FIELD_UNSIGNED(struct run_counters, major_faults),
	FIELD_UNSIGNED(struct run_counters, user_us),
	FIELD_UNSIGNED(struct run_counters, system_us),
	FIELD_UNSIGNED(struct run_counters, stolen_us),
};
FIELD_TABLE(counters, struct run_counters);

static const struct field start_fields[] = {
	FIELD_INSTANT(struct event_start, wall_ns),
	FIELD_BOOL(struct event_start, live),
	FIELD_TEXT_OR_NULL(struct event_start, obstacle),
	FIELD_RANGE(struct event_start, cpus, 0, INT16_MAX),
	FIELD_UNSIGNED(struct event_start, series),
	FIELD_UNSIGNED(struct event_start, segment),
	FIELD_RANGE(struct event_start, span_ns, 0, AMOUNT_MAX),
};
FIELD_TABLE(start, struct event_start);

static const struct field jvm_fields[] = {
	FIELD_UNSIGNED(struct jvm_info, id),
	FIELD_SIGNED(struct jvm_info, pid),
	FIELD_SIGNED(struct jvm_info, feature),
	FIELD_TEXT_OR_NULL(struct jvm_info, version),
	FIELD_TEXT_OR_NULL(struct jvm_info, main),
	FIELD_TEXT_OR_NULL(struct jvm_info, container),
	FIELD_TEXT_OR_NULL(struct jvm_info, pod),
	FIELD_TEXT_OR_NULL(struct jvm_info, cgroup),
	FIELD_TEXT_OR_NULL(struct jvm_info, namespace),
	FIELD_TEXT_OR_NULL(struct jvm_info, pod_name),
	FIELD_TEXT_OR_NULL(struct jvm_info, container_name),
	FIELD_TEXT_OR_NULL(struct jvm_info, unit),
	FIELD_RANGE(struct jvm_info, memory_limit_bytes, 0, AMOUNT_MAX),
	FIELD_BOOL(struct jvm_info, traceable),
	FIELD_TEXT_OR_NULL(struct jvm_info, obstacle),
	FIELD_BOOL(struct jvm_info, from_log),
	FIELD_BOOL(struct jvm_info, zone_is_unknown),
	FIELD_ARRAY(struct jvm_info, limits, limit_count, text_item_table),
	FIELD_ARRAY(struct jvm_info, flags, flag_count, flag_table),
	FIELD_BOOL(struct jvm_info, logs_cleanup),
	FIELD_BOOL(struct jvm_info, logs_leave),
	FIELD_BOOL(struct jvm_info, cleanup_in_reach),
	FIELD_BOOL(struct jvm_info, log_is_async),
	FIELD_BOOL(struct jvm_info, stops_by_lock),
	FIELD_RANGE(struct jvm_info, clock_offset_ns, -AMOUNT_MAX, AMOUNT_MAX),
	FIELD_INSTANT(struct jvm_info, uptime_origin_ns),
};
FIELD_TABLE(jvm, struct jvm_info);

static const struct field jvm_gone_fields[] = {
	FIELD_BOOL(struct event_jvm_gone, exited),
	FIELD_BOOL(struct event_jvm_gone, may_return),
	FIELD_BOOL(struct event_jvm_gone, unconfirmed),
	FIELD_UNSIGNED(struct event_jvm_gone, serial),
	FIELD_INSTANT(struct event_jvm_gone, killed_ns),
	FIELD_STRUCT(struct event_jvm_gone, killer, sleep_table),
	FIELD_AMOUNT(struct event_jvm_gone, throttled_ns),
	FIELD_AMOUNT(struct event_jvm_gone, throttled_periods),
	FIELD_AMOUNT(struct event_jvm_gone, periods),
	FIELD_AMOUNT(struct event_jvm_gone, quota_ns),
	FIELD_AMOUNT(struct event_jvm_gone, period_ns),
	FIELD_TEXT_OR_NULL(struct event_jvm_gone, quota_cgroup),
};
FIELD_TABLE(jvm_gone, struct event_jvm_gone);

static const struct field loss_fields[] = {
	FIELD_RANGE(struct event_loss, events, 0, INT32_MAX),
	FIELD_RANGE(struct event_loss, damaged_lines, 0, INT32_MAX),
};
FIELD_TABLE(loss, struct event_loss);

static const struct field note_fields[] = {
	FIELD_TEXT(struct event_note, text),
	FIELD_BOOL(struct event_note, is_of_unread),
};
FIELD_TABLE(note, struct event_note);

static const struct field blind_spots_fields[] = {
	FIELD_BOOL(struct event_blind_spots, unconfirmed),
	FIELD_BOOL(struct event_blind_spots, lacks_stalls),
	FIELD_BOOL(struct event_blind_spots, lacks_threads),
};
FIELD_TABLE(blind_spots, struct event_blind_spots);

static const struct field thread_fields[] = {
	FIELD_SIGNED(struct event_thread, tid),
	FIELD_SIGNED(struct event_thread, ns_tid),
	FIELD_TEXT(struct event_thread, name),
	FIELD_BOOL(struct event_thread, is_vm_thread),
};
FIELD_TABLE(thread, struct event_thread);

static const struct field thread_gone_fields[] = {
	FIELD_SIGNED(struct event_thread_gone, tid),
};
FIELD_TABLE(thread_gone, struct event_thread_gone);

static const struct field window_fields[] = {
	FIELD_BOOL(struct event_window, open),
};
FIELD_TABLE(window, struct event_window);

#define FIELD_ID(type) \
	FIELD(type, id, WIRE_UNSIGNED, .min = INT64_MIN, .max = INT64_MAX, .former_name = "serial")

static const struct field begin_fields[] = {
	FIELD_KIND(struct event_begin),
	FIELD_ID(struct event_begin),
	FIELD_SIGNED(struct event_begin, tid),
	FIELD_BOOL(struct event_begin, before_trace),
	FIELD_TEXT_OR_NULL(struct event_begin, operation),
};
FIELD_TABLE(begin, struct event_begin);

static const struct field end_fields[] = {
	FIELD_KIND(struct event_end),
	FIELD_ID(struct event_end),
	FIELD(struct event_end, tid, WIRE_SIGNED, .max = INT32_MAX, .former_name = "handshake_tid"),
	FIELD_BOOL(struct event_end, synced_before_trace),
	FIELD_TEXT_OR_NULL(struct event_end, operation),
	FIELD_INSTANT(struct event_end, begin_ns),
	FIELD_INSTANT(struct event_end, sync_ns),
	FIELD_INSTANT(struct event_end, cleanup_ns),
	FIELD_INSTANT(struct event_end, leave_ns),
	FIELD_INSTANT(struct event_end, end_ns),
};
FIELD_TABLE(end, struct event_end);

static const struct field still_open_fields[] = {
	FIELD_STRUCT(struct event_still_open, stamps, end_table),
};
FIELD_TABLE(still_open, struct event_still_open);

static const struct field block_fields[] = {
	FIELD_SIGNED(struct event_block, tid),
	FIELD_BOOL(struct event_block, awaited),
	FIELD_KIND(struct event_block),
};
FIELD_TABLE(block, struct event_block);

static const struct field check_fields[] = {
	FIELD_SIGNED(struct event_check, tid),
	FIELD_ARRAY(struct event_check, tids, count, tid_item_table),
};
FIELD_TABLE(check, struct event_check);

static const struct field switch_out_fields[] = {
	FIELD_SIGNED(struct event_switch_out, tid),
	FIELD_SIGNED(struct event_switch_out, cpu),
	FIELD_ENUM(struct event_switch_out, stage, STAGE_RELEASED),
	FIELD_STRUCT(struct event_switch_out, sleep, sleep_table),
	FIELD_STRUCT(struct event_switch_out, counters, counters_table),
	FIELD_AMOUNT(struct event_switch_out, ran_ns),
	FIELD_BOOL(struct event_switch_out, yielded),
};
FIELD_TABLE(switch_out, struct event_switch_out);

static const struct field switch_in_fields[] = {
	FIELD_SIGNED(struct event_switch_in, tid),
	FIELD_SIGNED(struct event_switch_in, cpu),
	FIELD_SIGNED(struct event_switch_in, nice),
	FIELD_UNSIGNED(struct event_switch_in, allowed_count),
	FIELD_UNSIGNED(struct event_switch_in, allowed),
	FIELD_UNSIGNED(struct event_switch_in, cgroup),
	FIELD_RANGE(struct event_switch_in, queued_ns, 0, AMOUNT_MAX),
	FIELD_UNSIGNED(struct event_switch_in, migrations),
	FIELD_STRUCT(struct event_switch_in, counters, counters_table),
};
FIELD_TABLE(switch_in, struct event_switch_in);

static const struct field wake_fields[] = {
	FIELD_SIGNED(struct event_wake, tid),
	FIELD_SIGNED(struct event_wake, waker_tid),
	FIELD_ENUM(struct event_wake, stage, STAGE_RELEASED),
	FIELD_STRUCT(struct event_wake, sleep, sleep_table),
	FIELD_SIGNED(struct event_wake, last_cpu),
	FIELD_UNSIGNED(struct event_wake, migrations),
};
FIELD_TABLE(wake, struct event_wake);

static const struct field status_fields[] = {
	FIELD_STRUCT(struct event_status, place, switch_in_table),
	FIELD_BOOL(struct event_status, on_cpu),
	FIELD_STRUCT(struct event_status, sleep, sleep_table),
	FIELD_INSTANT(struct event_status, idle_since_ns),
};
FIELD_TABLE(status, struct event_status);

static const struct field names_fields[] = {
	FIELD_TEXT_OR_NULL(struct process_names, main),
	FIELD_TEXT_OR_NULL(struct process_names, namespace),
	FIELD_TEXT_OR_NULL(struct process_names, pod_name),
	FIELD_TEXT_OR_NULL(struct process_names, container_name),
	FIELD_TEXT_OR_NULL(struct process_names, unit),
};
FIELD_TABLE(names, struct process_names);

static const struct field cpu_use_fields[] = {
	FIELD_SIGNED(struct event_cpu_use, cpu),
	FIELD_SIGNED(struct event_cpu_use, pid),
	FIELD_SIGNED(struct event_cpu_use, tid),
	FIELD_INSTANT(struct event_cpu_use, begin_ns),
	FIELD_TEXT_OR_NULL(struct event_cpu_use, name),
	FIELD_STRUCT(struct event_cpu_use, names, names_table),
};
FIELD_TABLE(cpu_use, struct event_cpu_use);

static const struct field throttle_fields[] = {
	FIELD_UNSIGNED(struct event_throttle, cgroup),
	FIELD_SIGNED(struct event_throttle, cpu),
	FIELD_INSTANT(struct event_throttle, begin_ns),
	FIELD_INSTANT(struct event_throttle, end_ns),
	FIELD_AMOUNT(struct event_throttle, quota_ns),
	FIELD_AMOUNT(struct event_throttle, period_ns),
	FIELD_TEXT_OR_NULL(struct event_throttle, path),
};
FIELD_TABLE(throttle, struct event_throttle);

static const struct field reclaim_fields[] = {
	FIELD_SIGNED(struct event_reclaim, tid),
	FIELD_INSTANT(struct event_reclaim, begin_ns),
	FIELD_BOOL(struct event_reclaim, compaction),
	FIELD_TEXT_OR_NULL(struct event_reclaim, cgroup),
};
FIELD_TABLE(reclaim, struct event_reclaim);

static const struct field sample_fields[] = {
	FIELD_SIGNED(struct event_sample, tid),
	FIELD_BOOL(struct event_sample, in_fault),
	FIELD_ARRAY(struct event_sample, frames, depth, frame_table),
	FIELD_TEXT_OR_NULL(struct event_sample, virtual_thread),
};
FIELD_TABLE(sample, struct event_sample);

const struct event_format traced_formats[] = {
	{EVENT_START, "start", &start_table},
	{EVENT_JVM, "jvm", &jvm_table},
	{EVENT_JVM_GONE, "jvm_gone", &jvm_gone_table},
	{EVENT_UNTRACED, "untraced", &jvm_table},
	{EVENT_UNTRACED_GONE, "untraced_gone", NULL},
	{EVENT_TICK, "tick", NULL},
	{EVENT_LOSS, "loss", &loss_table},
	{EVENT_NOTE, "note", &note_table},
	{EVENT_BLIND_SPOTS, "blind_spots", &blind_spots_table},
	{EVENT_THREAD, "thread", &thread_table},
	{EVENT_THREAD_GONE, "thread_gone", &thread_gone_table},
	{EVENT_WINDOW, "window", &window_table},
	{EVENT_BEGIN, "begin", &begin_table},
	{EVENT_END, "end", &end_table},
	{EVENT_STILL_OPEN, "still_open", &still_open_table},
	{EVENT_BLOCK, "block", &block_table},
	{EVENT_CHECK, "check", &check_table},
	{EVENT_SWITCH_OUT, "switch_out", &switch_out_table},
	{EVENT_SWITCH_IN, "switch_in", &switch_in_table},
	{EVENT_WAKE, "wake", &wake_table},
	{EVENT_STATUS, "status", &status_table},
	{EVENT_CPU_USE, "cpu_use", &cpu_use_table},
	{EVENT_THROTTLE, "throttle", &throttle_table},
	{EVENT_RECLAIM, "reclaim", &reclaim_table},
	{EVENT_SAMPLE, "sample", &sample_table},
	{0},
};
