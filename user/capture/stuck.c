/*
 * The programs speak only when a thread of the JVM does something, and in a stuck JVM none may. So
 * user space asks them to look at the threads that matter, and reads a safepoint's stamps so far
 * from the JVM itself. The same stamps give the end of one whose record will not come: it began
 * before the trace (its ID is 0), records were lost, or the trace is ending.
 */
#include "capture/stuck.h"

#include "capture/decode/episodes.h"
#include "capture/kernel/now.h"

#define READ_JVM(target, type, address) ((type)target_read(target, address, sizeof(type)))
#include "bpf/shared/awaited.h"

/* Time for a few samples of the straggler, after attaching in the middle. */
#define FIRST_LOOK_NS (40 * NS_PER_MS)
/* With no check for this long, the VM thread is held up itself. */
#define CHECKS_STALLED_NS (20 * NS_PER_MS)

static uint32_t vm_state(struct target *target)
{
	return READ_JVM(target, uint32_t, target->config.state);
}

static uint64_t read_stamp(struct target *target, uint64_t address)
{
	uint64_t stamp = READ_JVM(target, uint64_t, address);

	return stamp ? stamp + target->config.clock_offset : 0;
}

/* The end first and the begin last, so that a safepoint that starts meanwhile shows as such. */
static struct event_end read_stamps(struct target *target)
{
	const struct jvm_config *config = &target->config;
	struct operation operation = {0};
	struct stamps stamps;

	stamps.end = read_stamp(target, config->stamps.end);
	stamps.leave = read_stamp(target, config->stamps.leave);
	stamps.cleanup = read_stamp(target, config->stamps.cleanup);
	stamps.sync = read_stamp(target, config->stamps.sync);
	operation.value = READ_JVM(target, uint32_t, config->operation);
	stamps.begin = read_stamp(target, config->stamps.begin);

	__u64 *later[] = {&stamps.sync, &stamps.cleanup, &stamps.leave, &stamps.end};

	for (size_t i = 0; i < ARRAY_SIZE(later); i++)
		if (*later[i] < stamps.begin)
			*later[i] = 0;

	uint64_t uptime = config->stamps.end ? 0 : READ_JVM(target, uint64_t, config->begin_uptime);

	if (config->uptime_origin && uptime)
		stamps.begin = config->uptime_origin + uptime;
	if (config->operation && !config->operation_is_object && stamps.begin)
		operation.form = OPERATION_CODE;
	return decode_stamps(&target->decoder, &stamps, operation);
}

static bool was_open_at_attach(struct target *target, const struct event_end *stamps)
{
	if (!target->config.stamps.end)
		return vm_state(target);
	return stamps->begin_ns && !stamps->end_ns && stamps->begin_ns <= target->attached_ns;
}

static const char *running_operation(struct target *target)
{
	uint64_t operation = READ_JVM(target, uint64_t, target->config.operation);

	return jvm_operation_name(target->jvm, READ_JVM(target, uint64_t, operation));
}

void stuck_at_attach(struct target *target)
{
	struct record_decoder *decoder = &target->decoder;
	struct request hold = {.kind = REQUEST_HOLD};
	struct event_end stamps = read_stamps(target);

	if (!was_open_at_attach(target, &stamps))
		return;
	target->holding = !target_request(target, &hold);
	/* It began after the probes went in after all, and has its own record. */
	if (hold.serial)
		return stuck_release(target);

	struct underway *safepoint =
		open_episodes_add(&decoder->open, KIND_SAFEPOINT, 0, decoder->vm_thread,
				  MIN(stamps.begin_ns ?: INT64_MAX, target->attached_ns));
	/* The attach can be long ago, on a busy host or among many JVMs. */
	int64_t watched_from = trace_now();

	safepoint->next_report = watched_from + FIRST_LOOK_NS;
	safepoint->synced_before_trace =
		!target->config.stamps.end && vm_state(target) == VM_SYNCHRONIZED;
	if (!stamps.begin_ns)
		target_note(target, target->attached_ns,
			    "A safepoint was open at attach. This build of the JVM does not show "
			    "since when, so its age counts from the attach.");
	EMIT(decoder, watched_from, EVENT_WINDOW, window, true);
	EMIT(decoder, safepoint->begun, EVENT_BEGIN, begin, .tid = decoder->vm_thread,
	     .before_trace = true,
	     .operation = target->config.operation_is_object ? running_operation(target)
							     : stamps.operation);
}

void stuck_release(struct target *target)
{
	if (!target->holding || open_episodes_find(&target->decoder.open, KIND_SAFEPOINT, 0))
		return;
	target_request(target, &(struct request){.kind = REQUEST_RELEASE});
	target->holding = false;
}

/* The programs look only when the VM thread runs, and it may be stopped, throttled or asleep. */
static void find_awaited(struct target *target)
{
	jvm_thread_list threads = {0};

	if (!target->config.thread_safepoint_state || vm_state(target) != VM_SYNCHRONIZING)
		return;
	jvm_threads(target->jvm, &threads);
	vec_each(thread, &threads)
		if (safepoint_awaits(&target->config, target, thread->address, false))
			target_request(target, &(struct request){.kind = REQUEST_AWAITED,
								 .tid = thread->ns_tid,
								 .java_thread = thread->address});
	vec_free(&threads);
}

static bool look_at_thread(struct target *target, pid_t tid)
{
	return !target_request(target, &(struct request){.kind = REQUEST_STATUS, .tid = tid});
}

/* Returns false if the thread that ran it has gone. */
static bool look(struct target *target, const struct underway *episode, int64_t now)
{
	if (episode->runner && !look_at_thread(target, episode->runner))
		return false;
	vec_each(tid, &episode->awaited)
		look_at_thread(target, *tid);
	/* In a later one, a VM thread that has not checked yet may not have armed the polls. */
	if (kinds[episode->kind].stops_the_world && !episode->id && !episode->awaited.count &&
	    now - episode->last_check > CHECKS_STALLED_NS)
		find_awaited(target);
	return true;
}

bool stuck_look(struct target *target, int64_t now, bool is_last)
{
	struct open_episodes *open = &target->decoder.open;
	bool any = false;

	for (size_t i = open->all.count; i-- > 0;) {
		struct underway *episode = &open->all.items[i];

		if (!is_last && now < episode->next_report)
			continue;
		if (look(target, episode, now)) {
			any = true;
			continue;
		}
		/* The VM thread exits in its last safepoint, but the process may live on. */
		target->vm_is_gone |= kinds[episode->kind].stops_the_world;
		open_episodes_remove(open, episode);
	}
	return any;
}

static struct event_end stamps_so_far(struct target *target, const struct underway *safepoint,
				      int64_t now)
{
	struct event_end stamps = read_stamps(target);

	/* Any from before the probe, or from after now, are another safepoint's. */
	if (stamps.begin_ns < safepoint->begun || stamps.begin_ns > now)
		stamps = (struct event_end){0};
	if (!stamps.sync_ns)
		stamps.sync_ns = safepoint->synchronized;
	stamps.synced_before_trace = safepoint->synced_before_trace;
	if (!target->config.stamps.end && target->config.state && !vm_state(target) &&
	    (!safepoint->id || safepoint->may_have_ended))
		stamps.end_ns = now;
	return stamps;
}

static void report(struct target *target, struct underway *episode, int64_t now, bool is_last)
{
	struct event_end stamps = {0};

	if (kinds[episode->kind].stops_the_world)
		stamps = stamps_so_far(target, episode, now);
	stamps.kind = episode->kind;
	stamps.id = episode->id;
	if (episode->changes.count)
		episode_emit_check(&target->decoder, episode, now);
	if (!stamps.end_ns || (is_last && stamps.end_ns > now)) {
		stamps.end_ns = 0;
		episode->next_report = now + MAX(now - episode->begun, FIRST_REPORT_NS);
		EMIT(&target->decoder, now, EVENT_STILL_OPEN, still_open, stamps);
	} else if (is_last || episode->may_have_ended || !episode->id) {
		episode_emit_end(&target->decoder, &stamps, now);
	} else {
		episode->next_report = now + FIRST_REPORT_NS;
	}
}

void stuck_report(struct target *target, int64_t now, bool is_last)
{
	struct open_episodes *open = &target->decoder.open;

	/* Backwards, since an end takes its episode out. */
	for (size_t i = open->all.count; i-- > 0;)
		if (is_last || now >= open->all.items[i].next_report)
			report(target, &open->all.items[i], now, is_last);
}
