#include "capture/decode/decode.h"

#include <stdio.h>

#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"
#include "capture/stuck.h"

#define MAX_FRAMES 32
#define MAX_CGROUP_DEPTH 32

_Static_assert((int)PROBED_RELEASED == (int)STAGE_RELEASED, "records carry an enum stage");

/* Only the members that an event's type has are set: clearing the whole union shows in a storm. */
#define EMIT(target, head, event_type, member, ...)                              \
	do {                                                                     \
		struct event event_;                                             \
		event_.member = (__typeof__(event_.member)){__VA_ARGS__};        \
		target_emit(target, &event_, event_type, (int64_t)(head)->time); \
	} while (0)

static struct run_counters to_counters(const struct counters *counters)
{
	return (struct run_counters){counters->faults, counters->major_faults,
				     counters->user_ns / NS_PER_US, counters->system_ns / NS_PER_US,
				     counters->stolen_ns / NS_PER_US};
}

static struct event_switch_in to_place(const struct record *head, const struct place *place,
				       const struct counters *counters)
{
	return (struct event_switch_in){.tid = (int32_t)head->tid,
					.cpu = (int32_t)place->cpu,
					.nice = (int8_t)place->nice,
					.allowed_count = place->allowed_count,
					.allowed = place->allowed,
					.cgroup = place->quota_cgroup,
					.queued_ns = MAX((int64_t)place->queued, 0),
					.migrations = place->migrations,
					.counters = to_counters(counters)};
}

static void join_cgroup_path(const struct cgroup_path *path, char *out, size_t size)
{
	const char *names[MAX_CGROUP_DEPTH];
	size_t depth = 0, length = 0;

	for (const char *name = path->names;
	     name < path->names + CGROUP_PATH_BYTES && *name && depth < MAX_CGROUP_DEPTH;
	     name += strnlen(name, NAME_BYTES) + 1)
		names[depth++] = name;
	snprintf(out, size, "/");
	while (depth-- && length < size)
		length += snprintf(out + length, size - length, "/%.*s", NAME_BYTES - 1,
				   names[depth]);
}

struct event_end decode_stamps(struct target *target, const struct stamps *stamps,
			       uint64_t operation)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	int64_t offset = layout->end_stamp ? jvm_describe(target->jvm)->clock_offset_ns : 0;
	const __u64 *raw = &stamps->begin;
	int64_t shifted[sizeof(*stamps) / sizeof(*raw)];

	/* They come from the JVM's memory, and must not overflow a difference. */
	for (size_t i = 0; i < ARRAY_SIZE(shifted); i++)
		shifted[i] = raw[i] && raw[i] < UINT64_C(1) << 60 ? (int64_t)raw[i] + offset : 0;
	return (struct event_end){
		.operation = layout->operation && !layout->operation_is_object && stamps->begin
				     ? jvm_operation_name(target->jvm, operation)
				     : NULL,
		.begin_ns = shifted[0],
		.sync_ns = shifted[1],
		.cleanup_ns = shifted[2],
		.leave_ns = shifted[3],
		.end_ns = shifted[4],
	};
}

static void began(struct target *target, const struct record_begin *record)
{
	const struct record *head = &record->head;
	const char *operation = NULL;

	target->vm_thread = (pid_t)head->tid;
	target->begins++;
	stuck_begin(target, record->serial, (int64_t)head->time);
	thread_names_see(target, head, &record->who, 0);
	if (jvm_layout(target->jvm)->operation_is_object)
		operation = jvm_operation_name(target->jvm, record->operation);
	EMIT(target, head, EVENT_BEGIN, begin, .id = record->serial, .tid = (int32_t)head->tid,
	     .operation = operation);
}

void decode_end(struct target *target, const struct event_end *end, int64_t time)
{
	/* Serial 0 is whatever the JVM had last before the trace: news only if it was still open.
	 */
	if (!end->id && !target->safepoint.begun)
		return;
	/* stuck.c may have found this end first. */
	if (end->id && end->id == target->ended_serial)
		return;
	target->ended_serial = end->id;
	target_emit(target, &(struct event){.end = *end}, EVENT_END, time);
	stuck_end(target);
}

static void ended(struct target *target, const struct record_end *record)
{
	struct event_end end = decode_stamps(target, &record->stamps, record->operation);

	end.id = record->serial;
	decode_end(target, &end, (int64_t)record->head.time);
}

static void handshake_began(struct target *target, const struct record_begin *record)
{
	const struct record *head = &record->head;
	char name[64] = "";

	if (record->operation != target->handshake_name_at) {
		jvm_read(target->jvm, record->operation, name, sizeof(name) - 1);
		snprintf(target->handshake_name, sizeof(target->handshake_name), "%s", name);
		target->handshake_name_at = record->operation;
	}
	thread_names_see(target, head, &record->who, 0);
	stuck_handshake_begin(target, (pid_t)head->tid, (int64_t)head->time);
	EMIT(target, head, EVENT_BEGIN, begin, .kind = KIND_HANDSHAKE, .id = head->tid,
	     .tid = (int32_t)head->tid,
	     .operation = target->handshake_name[0] ? target->handshake_name : NULL);
}

static void handshake_ended(struct target *target, const struct record *head)
{
	free(table_remove(&target->handshakes, head->tid));
	EMIT(target, head, EVENT_END, end, .kind = KIND_HANDSHAKE, .id = head->tid,
	     .tid = (int32_t)head->tid, .end_ns = (int64_t)head->time);
}

static void saw_thread(struct target *target, const struct record_thread *record)
{
	const struct record *head = &record->head;

	thread_names_see(target, head, &record->who, record->java_thread);
	if (head->type != RECORD_AWAITED) {
		EMIT(target, head, EVENT_BLOCK, block, (int32_t)head->tid, record->awaited,
		     head->type == RECORD_HANDSHAKE_POLL ? KIND_HANDSHAKE : KIND_SAFEPOINT);
	} else if (record->awaited) {
		*vec_push(&target->check_changes) = (int32_t)head->tid;
	}
}

void decode_check(struct target *target, pid_t runner, int64_t time)
{
	struct event event = {
		.check = {runner, target->check_changes.items, target->check_changes.count}};

	if (runner == target->vm_thread) {
		target->last_check = time;
		vec_each(tid, &target->check_changes)
			stuck_awaits(target, *tid);
	}
	target_emit(target, &event, EVENT_CHECK, time);
	target->check_changes.count = 0;
}

static void switched_out(struct target *target, const struct record_switch_out *record)
{
	const struct record *head = &record->head;
	bool is_dead = record->wait.flags & WAIT_DEAD;
	pid_t tid = (pid_t)head->tid;

	/* By its last switch a thread has lost its IDs in every namespace but the host's. */
	if (!is_dead)
		thread_names_see(target, head, &record->who, 0);
	else if (!tid)
		return;
	EMIT(target, head, EVENT_SWITCH_OUT, switch_out, tid, head->cpu, record->stage,
	     sleeps_explain(target, tid, &record->wait), to_counters(&record->counters),
	     (int64_t)record->ran > 0 ? (int64_t)record->ran : NS_UNKNOWN);
	if (is_dead)
		thread_names_exited(target, tid, (int64_t)head->time);
}

static void switched_in(struct target *target, const struct record_switch_in *record)
{
	struct event event;

	thread_names_see(target, &record->head, &record->who, 0);
	event.switch_in = to_place(&record->head, &record->place, &record->counters);
	target_emit(target, &event, EVENT_SWITCH_IN, (int64_t)record->head.time);
}

static void woken(struct target *target, const struct record_wake *record)
{
	const struct record *head = &record->head;
	struct sleep_reason sleep = sleeps_explain(target, (pid_t)head->tid, &record->wait);
	pid_t waker = 0;

	thread_names_see(target, head, &record->who, 0);
	if (record->waker_tid && record->waker_tid != head->tid &&
	    sleeps_was_released(&record->wait, sleep.kind, &record->waker)) {
		waker = (pid_t)record->waker_tid;
		thread_names_look_up(target, waker, (int64_t)head->time);
	}
	EMIT(target, head, EVENT_WAKE, wake, (int32_t)head->tid, waker, record->stage, sleep,
	     (int32_t)record->last_cpu, record->migrations);
}

static void looked_at(struct target *target, const struct record_status *record)
{
	const struct record *head = &record->head;

	thread_names_see(target, head, &record->who, 0);
	EMIT(target, head, EVENT_STATUS, status, to_place(head, &record->place, &record->counters),
	     record->on_cpu, sleeps_explain(target, (pid_t)head->tid, &record->wait));
}

static void throttled(struct target *target, const struct record_throttle *record)
{
	char path[CGROUP_PATH_BYTES];

	join_cgroup_path(&record->path, path, sizeof(path));
	EMIT(target, &record->head, EVENT_THROTTLE, throttle, record->cgroup, (int32_t)record->cpu,
	     (int64_t)record->begin, (int64_t)record->end, (int64_t)record->quota,
	     (int64_t)record->period, path);
}

static void reclaimed(struct target *target, const struct record_reclaim *record)
{
	char path[CGROUP_PATH_BYTES];

	if (record->kind == RECLAIM_CGROUP)
		join_cgroup_path(&record->path, path, sizeof(path));
	EMIT(target, &record->head, EVENT_RECLAIM, reclaim, (int32_t)record->head.tid,
	     (int64_t)record->begin, record->kind == RECLAIM_COMPACTION,
	     record->kind == RECLAIM_CGROUP ? path : NULL);
}

static void sampled(struct target *target, const struct record_sample *record)
{
	struct jvm_snapshot snapshot = {
		.pc = record->pc,
		.sp = record->sp,
		.fp = record->fp,
		.lr = record->lr,
		.bcp = record->bcp,
		.anchor = {record->anchor[0], record->anchor[1], record->anchor[2]},
		.stack = record->stack,
		.stack_size = record->stack_size,
	};
	struct frame frames[MAX_FRAMES];
	size_t depth = jvm_unwind(target->jvm, &snapshot, frames, MAX_FRAMES), first = 0;

	if (record->kind == SAMPLE_LEAVING_VM && depth && !frame_is_java(frames)) {
		while (first + 1 < depth && !frame_is_java(&frames[first + 1]))
			first++;
		frames[first] = (struct frame){.name = "(the VM)", .kind = FRAME_NATIVE};
	}

	EMIT(target, &record->head, EVENT_SAMPLE, sample, (int32_t)record->head.tid,
	     record->kind == SAMPLE_IN_FAULT, frames + first, depth - first);
}

static void dispatch(struct target *target, const struct record *head)
{
	const void *record = head;

	switch (head->type) {
	case RECORD_BEGIN:
		return began(target, record);
	case RECORD_SYNC:
		target->safepoint.synchronized = (int64_t)head->time;
		return;
	case RECORD_END:
		return ended(target, record);
	case RECORD_HANDSHAKE_BEGIN:
		return handshake_began(target, record);
	case RECORD_HANDSHAKE_END:
		return handshake_ended(target, head);
	case RECORD_BLOCK:
	case RECORD_HANDSHAKE_POLL:
	case RECORD_AWAITED:
		return saw_thread(target, record);
	case RECORD_ARRIVED:
		*vec_push(&target->check_changes) = -(int32_t)head->tid;
		return;
	case RECORD_CHECKED:
		return decode_check(target, (pid_t)head->tid, (int64_t)head->time);
	case RECORD_SWITCH_OUT:
		return switched_out(target, record);
	case RECORD_SWITCH_IN:
		return switched_in(target, record);
	case RECORD_WAKE:
		return woken(target, record);
	case RECORD_STATUS:
		return looked_at(target, record);
	case RECORD_FILE:
		return sleeps_note_file(target, record);
	case RECORD_THROTTLE:
		return throttled(target, record);
	case RECORD_RECLAIM:
		return reclaimed(target, record);
	case RECORD_STOP_SIGNAL:
		return sleeps_note_signal(target, record);
	case RECORD_SAMPLE:
		return sampled(target, record);
	default:
		return;
	}
}

void decode_record(struct target *target, const struct record *record)
{
	if (record->flags & OPENS_WINDOW)
		EMIT(target, record, EVENT_WINDOW, window, true);
	dispatch(target, record);
	if (record->flags & CLOSES_WINDOW)
		EMIT(target, record, EVENT_WINDOW, window, false);
}

void decode_cpu_use(struct event_sink *out, const struct record_cpu_use *record)
{
	char name[COMM_BYTES];

	snprintf(name, sizeof(name), "%.*s", COMM_BYTES - 1, record->comm);
	out->event(out, &(struct event){.type = EVENT_CPU_USE,
					.time_ns = (int64_t)record->head.time,
					.cpu_use = {record->head.cpu, record->pid, record->tid,
						    (int64_t)record->since, name}});
}
