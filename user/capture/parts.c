#include "capture/parts.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/decode/decode.h"
#include "capture/decode/sleeps.h"
#include "capture/decode/thread_names.h"
#include "capture/inspect.h"
#include "capture/kernel/now.h"
#include "capture/part.h"
#include "capture/stuck.h"

/* Not the scheduler's: up to JDK 22, even an idle JVM's VM thread wakes every second. */
#define RECORDS_OF_EPISODES \
	(RECORD_BIT(RECORD_BEGIN) | RECORD_BIT(RECORD_END) | RECORD_BIT(RECORD_WAITED))
/* What follows one comes within this, such as its line in a log that is written later. */
#define SETTLING_NS NS_PER_S
#define QUIET_PAUSE_PER_JVM_NS (50 * NS_PER_MS)

static const struct part *const parts[] = {
	&safepoint_part,  &handshake_part, &findings_part,
	&operations_part, &quota_part,	   &stall_part,
};

_Static_assert(RECORD_TYPE_COUNT <= 64, "a part has a bit for each type of record");

#define EACH_PART(step, ...)                                      \
	do {                                                      \
		for (size_t i_ = 0; i_ < ARRAY_SIZE(parts); i_++) \
			if (parts[i_]->step)                      \
				parts[i_]->step(__VA_ARGS__);     \
	} while (0)

/* From then on the programs heed the JVM, so nothing is ever seen through half of its probes. */
static int watch(struct target *target)
{
	struct request request = {.kind = REQUEST_WATCH,
				  .pid = target->pid,
				  .tid = target->decoder.vm_thread,
				  .config = target->config};
	int error = target_request(target, &request);

	if (!error)
		target->key = request.key;
	return error;
}

/* What can be had only once its VM is up. */
static void meet_vm(struct target *target)
{
	const struct capture_plan *plan = target->plan;

	target->decoder.vm_thread = jvm_vm_thread(target->jvm);
	target->follower = plan->logs->follow(target->jvm, plan->log, target->decoder.id);
}

int target_attach(struct target *target)
{
	int error = 0;

	jvm_describe(target->jvm)->id = target->decoder.id;
	inspect_start(target);
	target->pidfd = (int)syscall(SYS_pidfd_open, target->pid, 0);
	if (target->pidfd < 0)
		return -errno;
	if (!target->is_early) {
		meet_vm(target);
		if (target->plan->log && !target->follower)
			return -EINVAL;
	}
	EACH_PART(configure, target);
	for (size_t i = 0; i < ARRAY_SIZE(parts) && !error; i++)
		error = parts[i]->attach ? parts[i]->attach(target) : 0;
	target->attached_ns = trace_now();
	return error ?: watch(target);
}

static bool follow_log(struct target *target)
{
	return target->follower && target->plan->logs->poll(target->follower, target->decoder.out);
}

void target_announce(struct target *target, bool now_or_never)
{
	if (target->announced || (target->is_early && jvm_refresh(target->jvm) && !now_or_never))
		return;
	if (target->is_early) {
		meet_vm(target);
		EACH_PART(configure, target);
		watch(target);
	}

	struct event event = {.info = *jvm_describe(target->jvm)};

	event.info.id = target->decoder.id;
	target->announced = true;
	target->settled_ns = trace_now() + SETTLING_NS;
	target->count_at_attach = jvm_safepoint_count(target->jvm);
	target_emit(target, &event, EVENT_JVM, target->attached_ns);
	EACH_PART(announced, target);
	follow_log(target);
	if (!target->is_early)
		stuck_at_attach(target);
}

void target_before_drain(struct target *target)
{
	target->lost_before_drain = target_status(target)->lost;
	target->written_before_drain = target_status(target)->written;
}

void target_after_drain(struct target *target, int64_t now)
{
	target_status(target)->read = target->written_before_drain;
	/* A record tells of the losses before it. These are the ones that none has followed. */
	if (target->announced)
		decode_losses(&target->decoder, target->lost_before_drain, now);
}

static void unsettle(struct target *target, int64_t time)
{
	/* The log comes first, as in any round: an episode waits only briefly for its line. */
	if (target->is_quiet)
		follow_log(target);
	target->is_quiet = false;
	target->settled_ns = time + SETTLING_NS;
}

void target_record(struct target *target, const struct record *record)
{
	target_announce(target, true);
	if (RECORD_BIT(record->type) & RECORDS_OF_EPISODES)
		unsettle(target, (int64_t)record->time);
	decode_record(&target->decoder, record);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i]->records & RECORD_BIT(record->type))
			parts[i]->record(target, record);
}

/*
 * Polling a hundred JVMs in every round would be most of what the tracer does. But nearly all that
 * a poll can find follows an episode, so those that have had none lately take turns.
 */
bool target_begin_round(struct target *target, size_t jvm_count, int64_t now)
{
	target->is_quiet =
		now >= target->settled_ns &&
		now - target->polled_ns < QUIET_PAUSE_PER_JVM_NS * ((int64_t)jvm_count - 1);
	if (target->is_quiet)
		return false;
	target->polled_ns = now;

	bool is_hurried = follow_log(target);

	if (is_hurried)
		unsettle(target, now);
	return is_hurried;
}

static void tell_blind_spots(struct target *target, int64_t now)
{
	struct event_blind_spots *spots = &target->blind_spots;

	spots->unconfirmed =
		target->is_silent || (!target->decoder.safepoints && target->count_at_attach < 0);
	if (!memcmp(spots, &target->told_blind_spots, sizeof(*spots)))
		return;
	target->told_blind_spots = *spots;
	target_emit(target, &(struct event){.blind_spots = *spots}, EVENT_BLIND_SPOTS, now);
}

void target_poll(struct target *target, int64_t now)
{
	if (!target->announced)
		return;
	stuck_release(target);
	if (target->is_quiet) {
		EACH_PART(poll_quiet, target, now);
	} else {
		thread_names_expire(&target->decoder, now);
		EACH_PART(poll, target, now);
	}
	tell_blind_spots(target, now);
}

int64_t target_missed(const struct target *target)
{
	if (!target->announced || target->decoder.safepoints || target->is_silent ||
	    target->count_at_attach < 0 || target_status(target)->lost)
		return 0;

	int64_t missed = jvm_safepoint_count(target->jvm) - target->count_at_attach;

	/* One may have been past its probe already as that went in. */
	return missed > 1 ? missed : 0;
}

void target_mark_end(struct target *target)
{
	struct request request = {.kind = REQUEST_SERIAL};

	if (!target_request(target, &request))
		target->serial_at_end = request.serial;
	EACH_PART(ending, target, trace_now());
}

void target_leave(struct target *target, int64_t now, bool exited)
{
	const struct record_decoder *decoder = &target->decoder;
	struct event event = {.gone = {.exited = exited, .serial = target->serial_at_end}};

	tell_blind_spots(target, now);
	event.gone.unconfirmed = target->blind_spots.unconfirmed;
	if (exited && decoder->kill.head.time) {
		event.gone.killed_ns = (int64_t)decoder->kill.head.time;
		event.gone.killer = sleeps_of_signal(&decoder->kill);
	}
	EACH_PART(leave, target, &event.gone);
	if (target->follower)
		target->plan->logs->finish(target->follower, decoder->out);
	target_emit(target, &event, EVENT_JVM_GONE, now);
}

void target_free(struct target *target)
{
	links_detach(&target->links);
	EACH_PART(free, target);
	if (target->follower)
		target->plan->logs->close(target->follower);
	inspect_end(target);
	record_decoder_free(&target->decoder);
	jvm_close(target->jvm);
	if (target->pidfd >= 0)
		close(target->pidfd);
	free(target);
}
