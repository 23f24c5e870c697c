#include "capture/decode/threads.h"

#include <stdio.h>

#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"

#define MAX_FRAMES 32
#define MAX_CGROUP_DEPTH 32
/* Who had the CPU is told for a wait this long, in a window that has been open for that long. */
#define SHORTEST_WAIT_NS (RECENT_GRAIN_NS / 2)
#define LATE_NS NS_PER_MS

_Static_assert((int)PROBED_RELEASED == (int)STAGE_RELEASED, "records carry an enum stage");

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

void decode_switch_out(struct record_decoder *decoder, const struct record_switch_out *record)
{
	const struct record *head = &record->head;
	bool is_dead = record->wait.flags & WAIT_DEAD;
	pid_t tid = (pid_t)head->tid;

	/* By its last switch a thread has lost its IDs in every namespace but the host's. */
	if (!is_dead)
		thread_names_see(decoder, head, &record->who, 0);
	else if (!tid)
		return;
	EMIT(decoder, head->time, EVENT_SWITCH_OUT, switch_out, tid, head->cpu, record->stage,
	     sleeps_explain(decoder, tid, &record->wait), to_counters(&record->counters),
	     (int64_t)record->ran > 0 ? (int64_t)record->ran : NS_UNKNOWN, record->yielded);
	if (is_dead)
		thread_names_exited(decoder, tid, (int64_t)head->time);
}

/* The thread has waited for this CPU since its last record, or longer by its own count. */
static void tell_who_had_cpu(struct record_decoder *decoder, const struct record *head,
			     const struct place *place, int64_t last_seen)
{
	int64_t now = (int64_t)head->time;
	int64_t queued = now - MAX((int64_t)place->queued, 0);
	int64_t since = MAX(MIN(last_seen, queued), decoder->opened);

	if (now - since < SHORTEST_WAIT_NS || now - decoder->opened < LATE_NS)
		return;
	cpu_uses_of_wait(decoder->cpus, decoder->out, place->cpu, since, now);
	if (now - since >= LATE_NS)
		cpu_uses_of_idle_cpu(decoder->cpus, decoder->out, place->cpu, since, now);
}

void decode_switch_in(struct record_decoder *decoder, const struct record_switch_in *record)
{
	int64_t last_seen = thread_names_see(decoder, &record->head, &record->who, 0);
	struct event event;

	tell_who_had_cpu(decoder, &record->head, &record->place, last_seen);
	event.switch_in = to_place(&record->head, &record->place, &record->counters);
	decoder_emit(decoder, &event, EVENT_SWITCH_IN, (int64_t)record->head.time);
}

void decode_deferred_switch_in(struct record_decoder *decoder, const struct record_begin *record)
{
	const struct record *head = &record->head;
	struct place place = {.cpu = head->cpu};
	struct event event;

	if (!record->switched_in || record->switched_in > head->time)
		return;
	place.queued = (record->switched_in - decoder->opened) | 1;
	event.switch_in = to_place(head, &place, &record->counters);
	decoder_emit(decoder, &event, EVENT_SWITCH_IN, (int64_t)record->switched_in);
}

void decode_wake(struct record_decoder *decoder, const struct record_wake *record)
{
	const struct record *head = &record->head;
	struct sleep_reason sleep = sleeps_explain(decoder, (pid_t)head->tid, &record->wait);
	pid_t waker = 0;

	thread_names_see(decoder, head, &record->who, 0);
	if (record->waker_tid && record->waker_tid != head->tid &&
	    sleeps_was_released(&record->wait, sleep.kind, &record->waker)) {
		waker = (pid_t)record->waker_tid;
		thread_names_look_up(decoder, waker, (int64_t)head->time);
	}
	EMIT(decoder, head->time, EVENT_WAKE, wake, (int32_t)head->tid, waker, record->stage, sleep,
	     (int32_t)record->last_cpu, record->migrations);
}

void decode_status(struct record_decoder *decoder, const struct record_status *record)
{
	const struct record *head = &record->head;
	int64_t last_seen = thread_names_see(decoder, head, &record->who, 0);

	if (!record->on_cpu && !record->wait.flags)
		tell_who_had_cpu(decoder, head, &record->place, last_seen);
	EMIT(decoder, head->time, EVENT_STATUS, status,
	     to_place(head, &record->place, &record->counters), record->on_cpu,
	     sleeps_explain(decoder, (pid_t)head->tid, &record->wait), (int64_t)record->idle_since);
}

void decode_throttle(struct record_decoder *decoder, const struct record_throttle *record)
{
	char path[CGROUP_PATH_BYTES];

	join_cgroup_path(&record->path, path, sizeof(path));
	EMIT(decoder, record->head.time, EVENT_THROTTLE, throttle, record->cgroup,
	     (int32_t)record->cpu, (int64_t)record->begin, (int64_t)record->end,
	     (int64_t)record->quota, (int64_t)record->period, path);
}

void decode_reclaim(struct record_decoder *decoder, const struct record_reclaim *record)
{
	char path[CGROUP_PATH_BYTES];

	if (record->kind == RECLAIM_CGROUP)
		join_cgroup_path(&record->path, path, sizeof(path));
	EMIT(decoder, record->head.time, EVENT_RECLAIM, reclaim, (int32_t)record->head.tid,
	     (int64_t)record->begin, record->kind == RECLAIM_COMPACTION,
	     record->kind == RECLAIM_CGROUP ? path : NULL);
}

void decode_sample(struct record_decoder *decoder, const struct record_sample *record)
{
	if (record->kind >= SAMPLE_OF_WAITER)
		return;

	struct frame frames[MAX_FRAMES];
	size_t depth = decoder->lookups->stack(decoder, record, frames, MAX_FRAMES), first = 0;

	if (record->kind == SAMPLE_LEAVING_VM && depth && !frame_is_java(frames)) {
		while (first + 1 < depth && !frame_is_java(&frames[first + 1]))
			first++;
		frames[first] = (struct frame){.name = "(the VM)", .kind = FRAME_NATIVE};
	}

	EMIT(decoder, record->head.time, EVENT_SAMPLE, sample, (int32_t)record->head.tid,
	     record->kind == SAMPLE_IN_FAULT, frames + first, depth - first,
	     record->mounted ? decoder->lookups->virtual_thread(decoder, record->mounted) : NULL);
}
