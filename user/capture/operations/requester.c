/* Who asked for an operation: the thread, its Java stack, and the process behind an attach. */
#include <stdio.h>

#include "capture/decode/thread_names.h"
#include "capture/operations/internal.h"
#include "model/operation.h"

#define MAX_FRAMES 32

/* Whoever allocates last asks for these, so the stack would name a bystander. */
static const char *const causes_without_culprit[] = {
	"Allocation Failure",	    "Ergonomics", "G1 Evacuation Pause", "G1 Compaction Pause",
	"G1 Preventive Collection",
};

static bool has_culprit(const struct collection *gc)
{
	for (size_t i = 0; i < ARRAY_SIZE(causes_without_culprit); i++)
		if (same_text(gc->cause, causes_without_culprit[i]))
			return false;
	return !gc->kind || gc->cause;
}

/* On JDK 8 and 11 a collection may be over before the programs have looked which operation runs. */
static bool was_collected_by_another(const struct collection *gc, const char *operation)
{
	return gc->kind && !(operation_info(operation)->traits & OPERATION_COLLECTS) &&
	       !(gc->cause && starts_with(gc->cause, "Heap "));
}

static bool is_attach_thread(struct jvm *jvm, const struct record_operation *record)
{
	char name[sizeof(ATTACH_THREAD) + 1];

	return !memcmp(record->who.comm, ATTACH_THREAD, sizeof(ATTACH_THREAD)) ||
	       (jvm_thread_name(jvm, record->java_thread, ATTACH_THREAD, name, sizeof(name)) &&
		same_text(name, ATTACH_THREAD));
}

static size_t unwind(struct jvm *jvm, const struct record_operation *record, struct frame *frames)
{
	struct jvm_snapshot snapshot = {
		.sp = record->stack_start,
		.anchor = {record->anchor[0], record->anchor[1], record->anchor[2]},
		.stack = record->stack,
		.stack_size = MIN(record->stack_size, sizeof(record->stack)),
	};

	return jvm_unwind(jvm, &snapshot, frames, MAX_FRAMES);
}

void requester_report(struct operations *operations, const struct event_end *end,
		      const struct collection *gc, int64_t time)
{
	const struct record_operation *record = &operations->record;
	struct target *target = operations->target;
	struct event event = {.requested = {.id = end->id, .tid = (int32_t)record->head.tid}};
	struct frame frames[MAX_FRAMES];
	char client[COMM_BYTES];

	if (was_collected_by_another(gc, end->operation)) {
		event.requested.tid = -1;
		return target_emit(target, &event, EVENT_REQUESTED, time);
	}
	if (!record->head.tid || (operation_info(end->operation)->traits & OPERATION_IS_THE_VMS))
		return;
	thread_names_see(&target->decoder, &record->head, &record->who, record->java_thread);
	if (record->anchor[0] && has_culprit(gc)) {
		event.requested.frames = frames;
		event.requested.depth = unwind(target->jvm, record, frames);
	}
	if (record->client.pid && is_attach_thread(target->jvm, record)) {
		snprintf(client, sizeof(client), "%.*s", COMM_BYTES - 1, record->client.comm);
		event.requested.process = client;
		event.requested.pid = MAX(record->client.pid, 0);
	}
	target_emit(target, &event, EVENT_REQUESTED, time);
}
