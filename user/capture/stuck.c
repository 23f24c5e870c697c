#include "capture/stuck.h"

#include "capture/decode/decode.h"
#include "capture/kernel/now.h"

#define STUCK_NS NS_PER_S
/* Time for a few samples of the straggler, after attaching in the middle. */
#define FIRST_LOOK_NS (40 * NS_PER_MS)
/* With no check for this long, the VM thread is held up itself. */
#define CHECKS_STALLED_NS (20 * NS_PER_MS)

static uint64_t read_word(struct target *target, uint64_t address, size_t size)
{
	uint64_t word = 0;

	if (!address || jvm_read(target->jvm, address, &word, size))
		return 0;
	return word;
}

/* The end first and the begin last, so that a safepoint that starts meanwhile shows as such. */
static struct event_end read_stamps(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	struct stamps stamps;

	stamps.end = read_word(target, layout->end_stamp, 8);
	stamps.leave = read_word(target, layout->leave_stamp, 8);
	stamps.cleanup = read_word(target, layout->cleanup_stamp, 8);
	stamps.sync = read_word(target, layout->sync_stamp, 8);

	uint64_t operation = read_word(target, layout->operation, 4);

	stamps.begin = read_word(target, layout->begin_stamp, 8);

	__u64 *later[] = {&stamps.sync, &stamps.cleanup, &stamps.leave, &stamps.end};

	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (*later[i] < stamps.begin)
			*later[i] = 0;

	uint64_t origin = jvm_describe(target->jvm)->uptime_origin_ns;
	uint64_t uptime = layout->end_stamp ? 0 : read_word(target, layout->begin_uptime, 8);

	if (origin && uptime)
		stamps.begin = origin + uptime;
	return decode_stamps(target, &stamps, operation);
}

bool stuck_is_open(struct target *target)
{
	return read_word(target, jvm_layout(target->jvm)->state, 4);
}

void stuck_at_attach(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	struct request hold = {.kind = REQUEST_HOLD, .key = target->key};
	struct event_end stamps = read_stamps(target);
	struct event event = {.begin = {.tid = target->vm_thread, .before_trace = true}};

	if (layout->end_stamp
		    ? !stamps.begin_ns || stamps.end_ns || stamps.begin_ns > target->attached_ns
		    : !stuck_is_open(target))
		return;
	target->holding = !programs_request(target->programs, &hold);
	/* It began after the probes went in after all, and has its own record. */
	if (hold.serial)
		return stuck_end(target);
	event.begin.operation = stamps.operation;
	if (layout->operation_is_object)
		event.begin.operation = jvm_operation_name(
			target->jvm, read_word(target, read_word(target, layout->operation, 8), 8));
	target->safepoint =
		(struct underway){.runner = target->vm_thread,
				  .begun = MIN(stamps.begin_ns ?: INT64_MAX, target->attached_ns),
				  .next_report = target->attached_ns + FIRST_LOOK_NS};
	target->safepoint.synced_before_trace =
		!layout->end_stamp && read_word(target, layout->state, 4) == VM_SYNCHRONIZED;
	if (!stamps.begin_ns)
		target_emit(
			target,
			&(struct event){
				.note = {"A safepoint was open at attach. This build of the JVM does not show since when, so its age counts from the attach."}},
			EVENT_NOTE, target->attached_ns);

	target_emit(target, &(struct event){.window = {true}}, EVENT_WINDOW, trace_now());
	target_emit(target, &event, EVENT_BEGIN, target->safepoint.begun);
}

void stuck_end(struct target *target)
{
	target->safepoint.begun = 0;
	if (target->holding)
		target_request(target, REQUEST_RELEASE, 0);
	target->holding = false;
}

void stuck_begin(struct target *target, uint64_t serial, int64_t time)
{
	stuck_end(target);
	target->safepoint = (struct underway){.serial = serial,
					      .runner = target->vm_thread,
					      .begun = time,
					      .next_report = time + STUCK_NS};
	target->awaited.count = 0;
	target->check_changes.count = 0;
}

void stuck_forget(struct target *target)
{
	table_free(&target->handshakes, free);
	target->check_changes.count = 0;
	target->safepoint.may_have_ended = true;
}

void stuck_awaits(struct target *target, int32_t tid)
{
	vec_each(awaited, &target->awaited) {
		if (*awaited == -tid)
			*awaited = target->awaited.items[--target->awaited.count];
		else if (*awaited == tid)
			return;
	}
	if (tid > 0 && target->safepoint.begun)
		*vec_push(&target->awaited) = tid;
}

void stuck_handshake_begin(struct target *target, pid_t runner, int64_t time)
{
	struct underway *handshake = xcalloc(1, sizeof(*handshake));

	*handshake = (struct underway){
		.serial = runner, .runner = runner, .begun = time, .next_report = time + STUCK_NS};
	free(table_put(&target->handshakes, runner, handshake));
}

/* As the programs decide it, and only for a thread that the VM could not have passed over. */
static bool is_awaited(struct target *target, uint64_t java_thread)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	uint64_t flags = read_word(target, java_thread + layout->thread_safepoint_state, 8);
	uint64_t state = read_word(target, java_thread + layout->thread_state, 4);

	return flags && read_word(target, flags + SAFE_OFFSET, 1) != 1 &&
	       !(jvm_describe(target->jvm)->stops_by_lock &&
		 read_word(target, flags + CALLED_BACK_OFFSET, 1)) &&
	       state != layout->state_in_native && state != layout->state_blocked;
}

/* The programs look only when the VM thread runs, and it may be stopped, throttled or asleep. */
static void find_awaited(struct target *target)
{
	const struct jvm_layout *layout = jvm_layout(target->jvm);
	jvm_thread_list threads = {0};

	if (!layout->thread_safepoint_state ||
	    read_word(target, layout->state, 4) != VM_SYNCHRONIZING)
		return;
	jvm_threads(target->jvm, &threads);
	vec_each(thread, &threads)
		if (is_awaited(target, thread->address))
			programs_request(target->programs,
					 &(struct request){.kind = REQUEST_AWAITED,
							   .key = target->key,
							   .tid = thread->ns_tid,
							   .java_thread = thread->address});
	vec_free(&threads);
}

static bool is_due(const struct underway *underway, int64_t now, bool is_last)
{
	return underway->begun && (is_last || now >= underway->next_report);
}

bool stuck_look(struct target *target, int64_t now, bool is_last)
{
	bool any = false;

	table_each(slot, &target->handshakes)
		any |= is_due(slot->value, now, is_last);
	if (!is_due(&target->safepoint, now, is_last))
		return any;
	/* The VM thread exits inside the last safepoint, and a process that embeds a JVM lives on.
	 */
	if (target->safepoint.runner &&
	    target_request(target, REQUEST_STATUS, target->safepoint.runner)) {
		target->vm_is_gone = true;
		stuck_end(target);
		return any;
	}
	vec_each(tid, &target->awaited)
		target_request(target, REQUEST_STATUS, *tid);
	/* Anywhere else, a VM thread that has not checked yet may not have armed the polls either.
	 */
	if (!target->safepoint.serial && !target->awaited.count &&
	    now - target->last_check > CHECKS_STALLED_NS)
		find_awaited(target);
	return true;
}

static void report(struct target *target, struct underway *underway, struct event_end stamps,
		   int64_t now)
{
	stamps.id = underway->serial;
	underway->next_report = now + MAX(now - underway->begun, STUCK_NS);
	target_emit(target, &(struct event){.still_open = {stamps}}, EVENT_STILL_OPEN, now);
}

void stuck_report(struct target *target, int64_t now, bool is_last)
{
	struct underway *safepoint = &target->safepoint;

	table_each(slot, &target->handshakes)
		if (is_due(slot->value, now, is_last))
			report(target, slot->value, (struct event_end){.kind = KIND_HANDSHAKE},
			       now);
	if (!is_due(safepoint, now, is_last))
		return;

	struct event_end stamps = read_stamps(target);

	if (target->check_changes.count)
		decode_check(target, safepoint->runner, now);
	/* Stamps from before the probe are the previous safepoint's; from after `now`, a later
	 * one's. */
	if (stamps.begin_ns < safepoint->begun || stamps.begin_ns > now)
		stamps = (struct event_end){0};
	if (!stamps.sync_ns)
		stamps.sync_ns = safepoint->synchronized;
	stamps.synced_before_trace = safepoint->synced_before_trace;
	stamps.id = safepoint->serial;
	if (!jvm_layout(target->jvm)->end_stamp && jvm_layout(target->jvm)->state &&
	    !stuck_is_open(target) && (!safepoint->serial || safepoint->may_have_ended))
		stamps.end_ns = now;
	if (!stamps.end_ns || (is_last && stamps.end_ns > now)) {
		stamps.end_ns = 0;
		report(target, safepoint, stamps, now);
	} else if (is_last || safepoint->may_have_ended || !safepoint->serial) {
		decode_end(target, &stamps, now);
	} else {
		safepoint->next_report = now + STUCK_NS;
	}
}
