#include "capture/part.h"

#include "capture/kernel/now.h"
#include "capture/stalls/adopt.h"
#include "capture/stalls/freezer.h"
#include "capture/stalls/looks.h"
#include "capture/stalls/stacks.h"
#include "capture/stalls/waits.h"

/* After a wait for a lock, rounds come closer for this long: the next wait then gets its look. */
#define WATCHFUL_NS NS_PER_S
#define LOAD_EVERY_NS (500 * NS_PER_MS)
/* A VM that is only just up has yet to make the objects of its first threads. */
#define STARTUP_NS (2 * NS_PER_S)

_Static_assert(ANY_VM_LOCK == LOCK_OF_VM, "events carry the programs' locks");

static void start(struct stalls *stalls, int64_t now)
{
	const struct jvm_info *info = jvm_describe(stalls->target->jvm);

	stalls->target->waits = stalls->waits;
	stalls->has_concurrent_collector = jvm_info_flag_is_set(info, "UseZGC") ||
					   jvm_info_flag_is_set(info, "UseShenandoahGC");
	stalls->started_at = stalls->polled_at = stalls->load_sent_at = now;
	EMIT(&stalls->target->decoder, now, EVENT_STALLS_WATCHED, stalls_watched,
	     stalls->threshold_ns);
	stacks_add_credit(stalls, INT32_MAX);
	adopt_threads(stalls, now);
}

static void release(struct target *target)
{
	struct stalls *stalls = target->stalls;

	if (!stalls)
		return;
	followed_leave(stalls->followed, target->config.id);
	jvm_waits_close(stalls->waits);
	table_free(&stalls->lock_names, free);
	table_free(&stalls->vm_waits, NULL);
	table_free(&stalls->stacks, free);
	vec_free(&stalls->frozen_threads);
	free(stalls);
	target->stalls = NULL;
	target->waits = NULL;
}

static void give_up(struct target *target, int64_t now)
{
	/* One that is exiting has no threads left to adopt. */
	if (!target->vm_is_gone &&
	    target->decoder.lookups->is_alive(&target->decoder, target->decoder.vm_thread)) {
		target->blind_spots.lacks_stalls = true;
		target_note(target, now, "Stalls are not traced in this build of the JVM.");
	}
	release(target);
}

static void try_to_start(struct target *target, int64_t now)
{
	if (adopt_jvm(target->stalls))
		start(target->stalls, now);
	else if (now - target->attached_ns >= STARTUP_NS)
		give_up(target, now);
}

static void announced(struct target *target)
{
	struct followed *followed =
		target->plan->stall_threshold_ns ? followed_share(target->programs) : NULL;

	target->blind_spots.lacks_stalls = target->plan->stall_threshold_ns && !followed;
	if (!followed)
		return;
	target->stalls = xcalloc(1, sizeof(*target->stalls));
	target->stalls->target = target;
	target->stalls->followed = followed;
	target->stalls->threshold_ns = target->plan->stall_threshold_ns;
	try_to_start(target, trace_now());
}

static void take_record(struct target *target, const struct record *record)
{
	if (target->stalls && target->stalls->waits)
		waits_record(target->stalls, record);
}

static int64_t growth(uint64_t *counted, uint64_t value)
{
	int64_t more = (int64_t)(value - *counted);

	if (more > 0)
		*counted = value;
	return MAX(more, 0);
}

static void count_thread(struct stalls *stalls, struct known_thread *thread)
{
	const volatile struct followed_thread *entry = thread->entry;
	struct event_load *load = &stalls->load;

	if (runs_application(thread)) {
		load->working += entry->state != STATE_ASLEEP || entry->doing > DOING_QUEUE;
		load->queued_ns += growth(&thread->own_queue_ns, entry->own_queue_ns);
		return;
	}
	if (stalls->has_concurrent_collector)
		sort_thread(stalls, thread);
	if (entry->role == THREAD_COLLECTOR) {
		load->collector_ran_ns += growth(&thread->ran_ns, entry->ran_ns);
		load->collector_deprived_ns +=
			growth(&thread->other_queue_ns, entry->other_queue_ns);
	}
}

static void send_load(struct stalls *stalls, int64_t now, bool is_last)
{
	struct event_load *load = &stalls->load;
	bool is_needed = is_last || now - stalls->troubled_at < WATCHFUL_NS;

	if (!is_needed && now - stalls->load_sent_at < LOAD_EVERY_NS)
		return;
	vec_each(thread, stalls_threads(stalls, now))
		count_thread(stalls, *thread);
	if (is_needed || load->queued_ns || load->collector_ran_ns)
		target_emit(stalls->target, &(struct event){.load = *load}, EVENT_LOAD, now);
	*load = (struct event_load){0};
	stalls->load_sent_at = now;
}

/* The analysis forgets what is open when records are lost, so all of that is news again. */
static void mind_losses(struct stalls *stalls, int64_t now)
{
	struct target *target = stalls->target;

	if (stalls->lost != target->decoder.lost)
		vec_each(thread, stalls_threads(stalls, now))
			(*thread)->looked_begin = 0;
	stalls->lost = target->decoder.lost;
	if (stalls->has_said_full || !followed_jvm(stalls->followed, target->config.id)->unfollowed)
		return;
	stalls->has_said_full = target->blind_spots.lacks_threads = true;
	target_note(target, now,
		    "Some threads' stalls are not traced: there is room for about %d threads.",
		    FOLLOWED_THREADS * 3 / 4);
}

static void poll_freezer(struct stalls *stalls, int64_t now)
{
	stalls->target->wants_close_rounds =
		freezer_poll(stalls, now) || now - stalls->contended_at < WATCHFUL_NS;
	stalls->target->rests_until = stalls->is_at_rest ? freezer_due(stalls) : 0;
}

static void poll_stalls(struct target *target, int64_t now)
{
	struct stalls *stalls = target->stalls;

	if (stalls && !stalls->waits)
		return try_to_start(target, now);
	if (!stalls)
		return;
	/* Before the look: a thread that wakes after it must stir the JVM anew. */
	__atomic_store_n(&target_status(target)->stirred, false, __ATOMIC_SEQ_CST);
	stacks_add_credit(stalls, MAX(now - stalls->polled_at, 0));
	mind_losses(stalls, now);
	stalls->is_at_rest = looks_take(stalls, now, false);
	send_load(stalls, now, false);
	poll_freezer(stalls, now);
	stalls->polled_at = now;
}

/* A wait has no record until a look finds it, so only threads that all rest can go without. */
static void poll_quiet(struct target *target, int64_t now)
{
	if (!target->rests_until || target_status(target)->stirred)
		poll_stalls(target, now);
	else if (now >= target->rests_until)
		poll_freezer(target->stalls, now);
}

static void ending(struct target *target, int64_t now)
{
	if (!target->stalls)
		return;
	/* One that was there from the start has had its chance, however short the trace. */
	if (!target->stalls->waits)
		return target->plan->pid_count ? give_up(target, now) : release(target);
	looks_take(target->stalls, now, true);
	send_load(target->stalls, now, true);
}

const struct part stall_part = {
	.announced = announced,
	.records = RECORD_BIT(RECORD_WAITED) | RECORD_BIT(RECORD_HELD) | RECORD_BIT(RECORD_SAMPLE),
	.record = take_record,
	.poll = poll_stalls,
	.poll_quiet = poll_quiet,
	.ending = ending,
	.free = release,
};
