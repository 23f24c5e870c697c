#include "capture/stalls/waits.h"

#include <stdio.h>

#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"
#include "capture/stalls/adopt.h"
#include "capture/stalls/holds.h"
#include "capture/stalls/stacks.h"
#include "capture/stalls/vm_waits.h"

#define MAX_LOCK_NAMES 1024
/* The JVM gives a monitor that is out of use to another object. */
#define NAME_LASTS_NS (200 * NS_PER_MS)
/* On JDK 8, those who ask for a collection queue on this object's monitor. */
#define PENDING_LIST_LOCK "java.lang.ref.Reference$Lock"

struct lock_name {
	int64_t read_at;
	char text[JVM_NAME_BYTES];
};

static struct lock_name *name_of(struct stalls *stalls, uint64_t lock)
{
	struct lock_name *name = table_get(&stalls->lock_names, lock);

	if (!name && stalls->lock_names.count >= MAX_LOCK_NAMES)
		table_free(&stalls->lock_names, free);
	if (!name)
		table_put(&stalls->lock_names, lock, name = xcalloc(1, sizeof(*name)));
	return name;
}

void waits_name_lock(struct stalls *stalls, uint64_t lock, const char *text, int64_t now)
{
	struct lock_name *name = name_of(stalls, lock);

	name->read_at = now;
	snprintf(name->text, sizeof(name->text), "%s", text);
}

static const char *name_lock(struct stalls *stalls, const struct joined_wait *wait, int64_t now)
{
	struct lock_name *name = name_of(stalls, wait->lock);
	/* While a thread waits for a monitor, that stays its object's. */
	bool is_current = name->text[0] && name->read_at >= (int64_t)wait->begin;

	if (wait->doing == DOING_CLASS_INIT)
		return is_current ? name->text : NULL;
	if (!is_current && (!name->text[0] || now - name->read_at > NAME_LASTS_NS)) {
		name->read_at = now;
		if (wait->doing == DOING_LOCK)
			jvm_lock_class_name(stalls->waits, wait->lock_class, name->text);
		else
			jvm_monitor_name(stalls->waits, wait->lock, name->text);
	}
	return name->text[0] ? name->text : NULL;
}

/* A thread that reads or writes a file has asked for that wait. */
static bool is_hosts_doing(enum sleep_kind kind)
{
	return kind != SLEEP_IO && kind != SLEEP_OTHER && kind != SLEEP_FUTEX &&
	       kind != SLEEP_TIMER;
}

/* Returns whether it is a stall's. */
static bool sort_wait(struct stalls *stalls, const struct record_waited *record,
		      const struct frame *frames, size_t depth, struct event_waited *event)
{
	static const uint8_t kinds_by_doing[] = {
		[DOING_PINNED] = STALL_PINNED,
		[DOING_MONITOR] = STALL_MONITOR,
		[DOING_LOCK] = STALL_LOCK,
		[DOING_CLASS_INIT] = STALL_CLASS_INIT,
	};
	const struct joined_wait *wait = &record->wait;

	if (wait->doing == DOING_KERNEL || wait->doing == DOING_HALTED) {
		event->sleep = sleeps_explain(&stalls->target->decoder, event->tid, &wait->sleep);
		return is_hosts_doing(event->sleep.kind);
	}
	if (wait->doing == DOING_VM || wait->doing == DOING_FUTURE) {
		struct vm_wait found = vm_wait_of(stalls, wait, frames, depth);

		event->kind = found.kind;
		event->heap_wait = found.heap_wait;
		return found.is_stall;
	}
	event->kind = kinds_by_doing[MIN(wait->doing, DOING_CLASS_INIT)];
	if (wait->doing > DOING_VM)
		event->subject = name_lock(stalls, wait, (int64_t)record->head.time);
	if (same_text(event->subject, PENDING_LIST_LOCK)) {
		event->kind = STALL_ALLOCATION;
		event->heap_wait = HEAP_WAIT_COLLECTION;
	}
	return true;
}

/* One that was announced has to be ended, and as what it was. */
static bool keep_announced(struct known_thread *thread, struct event_waited *event, bool is_stall)
{
	if (!is_stall && thread->announced.begin_ns == event->begin_ns) {
		event->kind = thread->announced.kind;
		event->heap_wait = thread->announced.heap_wait;
		return true;
	}
	if (is_stall)
		thread->announced = (struct event_waited){.begin_ns = event->begin_ns,
							  .kind = event->kind,
							  .heap_wait = event->heap_wait};
	return is_stall;
}

static struct event_waited event_of(const struct record_waited *record)
{
	const struct joined_wait *wait = &record->wait;

	return (struct event_waited){
		.tid = (int32_t)record->head.tid,
		.before_trace = wait->before_trace,
		.begin_ns = (int64_t)wait->begin,
		.end_ns = (int64_t)wait->end,
		.lock = wait->lock,
		.queued_ns = (int64_t)wait->queued_ns,
		.own_ns = (int64_t)wait->own_ns,
		.cpu = wait->cpu,
		.quota_cgroup = wait->quota_cgroup,
	};
}

static void waited(struct stalls *stalls, const struct record_waited *record)
{
	struct target *target = stalls->target;
	const struct joined_wait *wait = &record->wait;
	struct known_thread *thread =
		followed_thread(stalls->followed, record->slot, record->head.tid);
	struct stack_copy *stack = table_get(&stalls->stacks, record->head.tid);
	struct event event = {.waited = event_of(record)};
	int64_t now = (int64_t)record->head.time;
	struct frame frames[MAX_STALL_FRAMES];
	char mounted[JVM_NAME_BYTES];
	size_t depth = 0;

	if (thread)
		sort_thread(stalls, thread);
	if (thread && !runs_application(thread))
		return;
	if (stack && stack->at >= event.waited.begin_ns &&
	    stack->at <= (event.waited.end_ns ?: now))
		depth = stack_unwind(stalls, stack, frames);
	thread_names_see(&target->decoder, &record->head, &record->who, record->java_thread);

	bool is_stall = sort_wait(stalls, record, frames, depth, &event.waited);

	if (thread)
		is_stall = keep_announced(thread, &event.waited, is_stall);
	if (is_stall) {
		if (wait->mounted && jvm_virtual_thread_name(stalls->waits, wait->mounted, mounted))
			event.waited.virtual_thread = mounted;
		if (depth)
			stack_emit(stalls, record->head.tid, stack->at, frames, depth, now);
		if (wait->doing == DOING_QUEUE ||
		    wait->queued_ns >= (uint64_t)stalls->threshold_ns / 4)
			cpu_uses_of_wait(target->decoder.cpus, target->decoder.out, wait->cpu,
					 queued_since(&event.waited, now),
					 (int64_t)wait->end ?: now);
		target_emit(target, &event, EVENT_WAITED, now);
		stalls->troubled_at = now;
		if (wait->end && wait->doing > DOING_VM && !stack_waits_for_work(frames, depth))
			stalls->contended_at = now;
	}
	if (depth)
		free(table_remove(&stalls->stacks, record->head.tid));
}

void waits_record(struct stalls *stalls, const struct record *record)
{
	const void *whole = record;

	if (record->type == RECORD_WAITED)
		waited(stalls, whole);
	else if (record->type == RECORD_HELD)
		holds_record(stalls, whole);
	else
		stacks_take_sample(stalls, whole);
}
