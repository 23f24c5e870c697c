#include "capture/stalls/freezer.h"

#include "capture/decode/thread_names.h"

/* So that polling many JVMs takes a thousandth of a CPU. */
#define POLL_PER_JVM_NS (5 * NS_PER_MS)

static bool is_frozen(struct stalls *stalls)
{
	return stalls_ask(stalls,
			  &(struct stall_request){.kind = STALL_IS_FROZEN,
						  .tid = stalls->target->decoder.vm_thread});
}

static void emit_waits(struct stalls *stalls, int64_t end, int64_t now)
{
	struct record_decoder *decoder = &stalls->target->decoder;

	vec_each(tid, &stalls->frozen_threads)
		thread_names_look_up(decoder, *tid, now);

	const char *cgroup = decoder->lookups->frozen_cgroup(decoder, decoder->vm_thread);

	vec_each(tid, &stalls->frozen_threads)
		EMIT(decoder, now, EVENT_WAITED, waited, .tid = *tid, .begin_ns = stalls->frozen_at,
		     .end_ns = end, .before_trace = stalls->frozen_at <= stalls->started_at,
		     .sleep = {.kind = SLEEP_FREEZER, .subject = cgroup});
}

/* It was frozen after the last poll, and after the last thing that any of its threads did. */
static void freeze(struct stalls *stalls, int64_t now)
{
	stalls->frozen_at = MAX(stalls->thawed_at, stalls->started_at);
	vec_each(thread, stalls_threads(stalls, now)) {
		const volatile struct followed_thread *entry = (*thread)->entry;

		if (entry->state == STATE_ASLEEP && stalls->thawed_at)
			stalls->frozen_at = MAX(stalls->frozen_at, MIN((int64_t)entry->since, now));
		if (runs_application(*thread) && entry->state == STATE_ASLEEP &&
		    entry->doing != DOING_HALTED && stalls->frozen_threads.count < MAX_VICTIMS)
			*vec_push(&stalls->frozen_threads) = (int32_t)entry->visible_tid;
	}
	emit_waits(stalls, 0, now);
}

/* It was thawed before the first thing that any of its threads has done since. */
static void thaw(struct stalls *stalls, int64_t now)
{
	int64_t end = now;

	vec_each(thread, stalls_threads(stalls, now)) {
		const volatile struct followed_thread *entry = (*thread)->entry;

		for (size_t i = 0; i < REMEMBERED_SPANS; i++)
			if ((int64_t)entry->history.spans[i].end > stalls->polled_at)
				end = MIN(end, (int64_t)entry->history.spans[i].end);
	}
	emit_waits(stalls, end, now);
	stalls->frozen_threads.count = 0;
	stalls->frozen_at = 0;
}

int64_t freezer_due(const struct stalls *stalls)
{
	int64_t pause_ns = POLL_PER_JVM_NS * (int64_t)followed_jvm_count(stalls->followed);

	return stalls->frozen_at ? 0 : stalls->thawed_at + pause_ns;
}

bool freezer_poll(struct stalls *stalls, int64_t now)
{
	if (now < freezer_due(stalls))
		return false;

	bool frozen = is_frozen(stalls);

	if (frozen && !stalls->frozen_at)
		freeze(stalls, now);
	else if (!frozen && stalls->frozen_at)
		thaw(stalls, now);
	if (!frozen)
		stalls->thawed_at = now;
	return frozen && stalls->frozen_threads.count;
}
