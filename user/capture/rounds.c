#include "capture/rounds.h"

#include <errno.h>
#include <malloc.h>
#include <unistd.h>

#include "base/diag.h"
#include "capture/kernel/now.h"
#include "capture/parts.h"
#include "capture/stuck.h"

#define BUSY_RECORD_WAIT_US 200
#define PROBE_CHECK_PAUSE_NS NS_PER_S
#define DISCOVERY_PAUSE_NS (5 * NS_PER_S)
#define TRIM_PAUSE_NS (10 * NS_PER_S)
#define QUIET_TICK_PER_JVM_NS (3 * NS_PER_MS)
#define SILENT \
	"it has safepoints, but the probes on its libjvm.so never fired: run with -v, and report this JVM's version"

static void on_record(void *context, const void *data)
{
	const struct record *record = data;
	struct rounds *rounds = context;
	struct target *target = rounds->roster->by_index[JVM_INDEX(record->jvm)];

	rounds->drained_ns = (int64_t)record->time;
	if (record->type == RECORD_NEW_JVM)
		roster_consider(rounds->roster, (pid_t)record->tid, rounds->drained_ns);
	else if (target && target->config.id == record->jvm)
		target_record(target, record);
}

/* Returns the instant up to which everything has been delivered. */
static int64_t drain(struct rounds *rounds)
{
	int64_t now = trace_now();

	table_each(slot, &rounds->roster->targets)
		target_before_drain(slot->value);
	rounds->behind = !ring_drain(&rounds->roster->programs->ring, on_record, rounds);
	if (rounds->behind)
		return rounds->drained_ns;
	now = MAX(now, rounds->drained_ns);
	table_each(slot, &rounds->roster->targets)
		target_after_drain(slot->value, now);
	return now;
}

/* The same, but it waits for a program that was preempted in the middle of a record. */
static int64_t drain_backlog(struct rounds *rounds)
{
	int64_t until = trace_now(), now = drain(rounds);

	while (now < until && trace_now() - until < NS_PER_S) {
		usleep(BUSY_RECORD_WAIT_US);
		now = drain(rounds);
	}
	return now;
}

static int64_t report_stuck(struct rounds *rounds, int64_t now, bool is_last)
{
	bool any = false;

	table_each(slot, &rounds->roster->targets)
		any |= stuck_look(slot->value, now, is_last);
	if (!any)
		return now;
	now = drain_backlog(rounds);
	table_each(slot, &rounds->roster->targets)
		stuck_report(slot->value, now, is_last);
	return now;
}

/* Silent probes are an error, but one JVM must not end the trace of the others. */
static int check_probes(struct rounds *rounds)
{
	rounds->checked_ns = trace_now();
	table_each(slot, &rounds->roster->targets) {
		struct target *target = slot->value;
		int64_t missed = target_missed(target);

		if (missed)
			drain_backlog(rounds);
		if (!missed || !target_missed(target))
			continue;
		target->is_silent = true;
		if (rounds->roster->plan->pid_count == 1)
			return diag_fail(EIO, "pid %d cannot be traced: " SILENT, target->pid);
		roster_give_up(rounds->roster, target, SILENT);
	}
	return 0;
}

/* A tick makes the analysis visit every JVM, so they come less often while all have settled. */
static bool is_tick_due(const struct rounds *rounds, int64_t now)
{
	const struct table *targets = &rounds->roster->targets;

	table_each(slot, targets)
		if (now < ((const struct target *)slot->value)->settled_ns)
			return true;
	return now - rounds->ticked_ns >= QUIET_TICK_PER_JVM_NS * (int64_t)targets->count;
}

static void tick(struct rounds *rounds, int64_t now)
{
	struct event_sink *out = rounds->roster->out;

	rounds->ticked_ns = now;
	out->event(out, &(struct event){.type = EVENT_TICK, .time_ns = now});
	cpu_uses_forget(&rounds->roster->programs->cpus);
}

void rounds_retire_exited(struct rounds *rounds, uint32_t id)
{
	struct target *target = table_get(&rounds->roster->targets, id);

	if (!target)
		return;
	target_announce(target, true);
	target_mark_end(target);
	roster_retire(rounds->roster, target, drain_backlog(rounds), true);
}

static void retire_destroyed(struct rounds *rounds)
{
	uint32_t id = NOT_A_TARGET;

	table_each(slot, &rounds->roster->targets)
		if (((const struct target *)slot->value)->vm_is_gone)
			id = (uint32_t)slot->key;
	rounds_retire_exited(rounds, id);
}

/* Where the record of a new JVM has been lost. */
static void discover_again(struct rounds *rounds)
{
	uint32_t lost = programs_lost_new_jvms(rounds->roster->programs);

	if (lost == rounds->lost_new_jvms ||
	    trace_now() - rounds->discovered_ns < DISCOVERY_PAUSE_NS)
		return;
	rounds->lost_new_jvms = lost;
	roster_discover(rounds->roster, rounds->discovered_ns = trace_now());
}

void rounds_begin(struct rounds *rounds)
{
	struct roster *roster = rounds->roster;
	int64_t began = trace_now();

	discover_again(rounds);
	roster_try_candidates(roster, trace_now());
	rounds->hurried = roster->launch && roster->candidates.fresh.count;
	table_each(slot, &roster->targets) {
		struct target *target = slot->value;

		target_announce(target, false);
		rounds->hurried |= target_begin_round(target, roster->targets.count, began) ||
				   !target->announced;
	}
}

int rounds_deliver(struct rounds *rounds)
{
	int error =
		trace_now() - rounds->checked_ns < PROBE_CHECK_PAUSE_NS ? 0 : check_probes(rounds);
	int64_t now = drain(rounds);

	if (!rounds->behind)
		now = report_stuck(rounds, now, false);
	table_each(slot, &rounds->roster->targets)
		target_poll(slot->value, now);
	if (is_tick_due(rounds, now))
		tick(rounds, now);
	retire_destroyed(rounds);
	roster_forget_departed(rounds->roster, now);
	/* Or one bad minute would set the size of the process for good. */
	if (now - rounds->trimmed_ns > TRIM_PAUSE_NS) {
		rounds->trimmed_ns = now;
		malloc_trim(0);
	}
	return error;
}

int rounds_finish(struct rounds *rounds)
{
	struct roster *roster = rounds->roster;

	table_each(slot, &roster->targets) {
		target_announce(slot->value, true);
		target_mark_end(slot->value);
	}

	int error = check_probes(rounds);
	int64_t now = report_stuck(rounds, drain_backlog(rounds), true);

	tick(rounds, now);
	table_each(slot, &roster->targets)
		roster_retire(roster, slot->value, now, false);
	return error;
}
