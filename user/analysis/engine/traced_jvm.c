#include "analysis/engine/traced_jvm.h"

/* A thread that takes longer to resume is left without a resume time, so that reports stay prompt.
 */
#define RESUME_PATIENCE_NS NS_PER_S
#define STUCK_NS NS_PER_S
#define MAX_HANDSHAKES 1024
#define REQUEST_LOCK "VMOperation_lock"

struct traced_jvm {
	struct traced_context *context;
	struct evidence evidence;
	struct tracks tracks;
	bool window_open;
	int32_t vm_thread;
	uint64_t last_serial;

	/* The next safepoint's request, if one has been seen. */
	int64_t requested;
	int32_t requester;

	struct open_episode *safepoint; /* open, or ended with threads yet to resume */
	VEC(struct open_episode *) handshakes;
};

struct traced_jvm *traced_jvm_new(struct traced_context *context, const struct jvm_info *info)
{
	struct traced_jvm *jvm = xcalloc(1, sizeof(*jvm));

	jvm->context = context;
	jvm->evidence = (struct evidence){info, &jvm->tracks, &context->host};
	return jvm;
}

static int64_t earliest_need(const struct open_episode *episode)
{
	return MIN(episode->requested ?: ONGOING, episode->probed);
}

int64_t traced_jvm_horizon(const struct traced_jvm *jvm)
{
	int64_t horizon = jvm->safepoint ? earliest_need(jvm->safepoint) : ONGOING;

	vec_each(handshake, &jvm->handshakes)
		horizon = MIN(horizon, earliest_need(*handshake));
	return MIN(horizon, jvm->requested ?: ONGOING);
}

static void report(struct traced_jvm *jvm, struct open_episode *episode, int64_t now, bool as_open)
{
	struct episode *safepoint = explain(&jvm->context->explainer, &jvm->evidence, episode, now);

	if (as_open) {
		safepoint->open_ns = MAX(now - episode_begin(episode), 0);
		safepoint->stuck = episode->before_trace || safepoint->open_ns >= STUCK_NS;
		safepoint->abnormal |= safepoint->open_ns >= ABNORMAL_TOTAL_NS;
		episode->reported_open = true;
	}
	jvm->context->explained(jvm->context, safepoint);
}

static void retire_safepoint(struct traced_jvm *jvm, int64_t now)
{
	struct open_episode *episode = jvm->safepoint;

	if (!episode)
		return;
	episode->has_gap |= !episode->ended;
	report(jvm, episode, now, false);
	episode_free(episode);
	jvm->safepoint = NULL;
}

static struct open_episode **find_handshake(const struct traced_jvm *jvm, int32_t runner)
{
	vec_each(handshake, &jvm->handshakes)
		if ((*handshake)->tid == runner)
			return handshake;
	return NULL;
}

static void retire_handshake(struct traced_jvm *jvm, struct open_episode **slot, int64_t now)
{
	(*slot)->has_gap |= !(*slot)->ended;
	report(jvm, *slot, now, false);
	episode_free(*slot);
	*slot = jvm->handshakes.items[--jvm->handshakes.count];
}

static void forget_the_past(struct traced_jvm *jvm, int64_t now)
{
	tracks_forget_before(&jvm->tracks, MIN(traced_jvm_horizon(jvm), now));
}

static struct open_episode *open_safepoint(const struct traced_jvm *jvm)
{
	return jvm->safepoint && !jvm->safepoint->ended ? jvm->safepoint : NULL;
}

static void open_window(struct traced_jvm *jvm, int64_t time)
{
	/* Holds on two CPUs can race: a window with an episode open in it has not really closed. */
	if (!open_safepoint(jvm) && !jvm->handshakes.count) {
		retire_safepoint(jvm, time);
		tracks_restart(&jvm->tracks, time);
		jvm->requested = 0;
	}
	jvm->window_open = true;
}

static void close_window(struct traced_jvm *jvm, int64_t time)
{
	if (open_safepoint(jvm) && !jvm->safepoint->has_gap)
		return;
	vec_each(handshake, &jvm->handshakes)
		if (!(*handshake)->has_gap)
			return;
	while (jvm->handshakes.count)
		retire_handshake(jvm, jvm->handshakes.items, time);
	retire_safepoint(jvm, time);
	tracks_restart(&jvm->tracks, time);
	jvm->requested = 0;
	jvm->window_open = false;
}

static struct open_episode *new_episode(int64_t time, const struct event_begin *begin)
{
	struct open_episode *episode = xcalloc(1, sizeof(*episode));

	episode->handshake = begin->kind == KIND_HANDSHAKE;
	episode->before_trace = begin->before_trace;
	episode->serial = begin->id;
	episode->tid = begin->tid;
	episode->probed = time;
	episode_name(episode, begin->operation);
	return episode;
}

static void count_unseen(struct traced_jvm *jvm, uint64_t serial)
{
	if (serial > jvm->last_serial)
		jvm->context->unseen =
			add_saturating(jvm->context->unseen,
				       (int64_t)MIN(serial - jvm->last_serial - 1, INT32_MAX));
	jvm->last_serial = serial;
}

static void began(struct traced_jvm *jvm, int64_t time, const struct event_begin *begin)
{
	struct open_episode **unfinished = find_handshake(jvm, begin->tid);

	if (!jvm->window_open)
		open_window(jvm, time);
	if (unfinished)
		retire_handshake(jvm, unfinished, time);
	if (!begin->before_trace)
		tracks_saw_running(&jvm->tracks, begin->tid, time);

	struct open_episode *episode = new_episode(time, begin);

	if (begin->kind == KIND_HANDSHAKE) {
		if (jvm->handshakes.count >= MAX_HANDSHAKES)
			retire_handshake(jvm, jvm->handshakes.items, time);
		episode->requester = begin->tid == jvm->vm_thread ? jvm->requester : begin->tid;
		*vec_push(&jvm->handshakes) = episode;
	} else {
		retire_safepoint(jvm, time);
		count_unseen(jvm, begin->id);
		episode->requested = jvm->requested;
		episode->requester = jvm->requested ? jvm->requester : 0;
		jvm->vm_thread = begin->tid;
		jvm->safepoint = episode;
	}
	if (begin->tid == jvm->vm_thread)
		jvm->requested = 0;
	forget_the_past(jvm, time);
}

static void take_stamps(struct open_episode *episode, const struct event_end *stamps)
{
	episode->stamps = *stamps;
	episode->stamps.operation = NULL;
	if (stamps->synced_before_trace)
		episode->stamps.sync_ns = episode_begin(episode);
	episode_name(episode, stamps->operation);
	if (episode->handshake)
		episode->stamps.begin_ns = episode->probed;
}

static void ended(struct traced_jvm *jvm, int64_t time, const struct event_end *end)
{
	struct open_episode **handshake =
		find_handshake(jvm, end->kind == KIND_HANDSHAKE ? (int32_t)end->id : 0);

	if (end->kind == KIND_HANDSHAKE) {
		if (!handshake)
			return;
		take_stamps(*handshake, end);
		(*handshake)->ended = true;
		retire_handshake(jvm, handshake, time);
		return forget_the_past(jvm, time);
	}
	if (!jvm->safepoint || jvm->safepoint->serial != end->id) {
		retire_safepoint(jvm, time);
		count_unseen(jvm, end->id);
		jvm->safepoint = new_episode(time, &(struct event_begin){.id = end->id});
		jvm->safepoint->has_gap = true;
	}
	take_stamps(jvm->safepoint, end);
	jvm->safepoint->ended = true;
}

static void still_open(struct traced_jvm *jvm, int64_t time, const struct event_end *stamps)
{
	struct open_episode **handshake =
		find_handshake(jvm, stamps->kind == KIND_HANDSHAKE ? (int32_t)stamps->id : 0);
	struct open_episode *episode = handshake ? *handshake : NULL;

	if (stamps->kind == KIND_SAFEPOINT && open_safepoint(jvm) &&
	    jvm->safepoint->serial == stamps->id)
		episode = jvm->safepoint;
	if (!episode)
		return;
	take_stamps(episode, stamps);
	report(jvm, episode, time, true);
}

/* A poll does not say which handshake it found, so with several open only their own targets count.
 */
static void polled(struct traced_jvm *jvm, int64_t time, const struct event_block *block)
{
	vec_each(slot, &jvm->handshakes) {
		struct open_episode *handshake = *slot;
		bool is_target =
			handshake->tid == jvm->vm_thread ||
			(handshake->parties.count ? handshake->parties.items[0].tid == block->tid
						  : jvm->handshakes.count == 1);

		if (is_target && handshake->tid != block->tid)
			episode_blocked(handshake, time, block);
	}
}

static void blocked(struct traced_jvm *jvm, int64_t time, const struct event_block *block)
{
	tracks_saw_running(&jvm->tracks, block->tid, time);
	if (block->kind == KIND_HANDSHAKE)
		polled(jvm, time, block);
	else if (open_safepoint(jvm))
		episode_blocked(jvm->safepoint, time, block);
}

static struct open_episode *episode_run_by(const struct traced_jvm *jvm, int32_t tid)
{
	struct open_episode **handshake = find_handshake(jvm, tid);

	if (handshake)
		return *handshake;
	return open_safepoint(jvm) && jvm->safepoint->tid == tid ? jvm->safepoint : NULL;
}

static void switched_out(struct traced_jvm *jvm, int64_t time, const struct event_switch_out *out)
{
	struct open_episode *episode = episode_run_by(jvm, out->tid);
	bool vm_thread_is_free = !episode_run_by(jvm, jvm->vm_thread);

	if (episode && episode->handshake)
		episode_reached(episode, time,
				out->sleep.kind == SLEEP_TIMER ? STAGE_ARMED : STAGE_ARMING, true);
	else if (episode)
		episode_reached(episode, time, out->stage, true);
	else if (out->tid == jvm->vm_thread &&
		 (out->sleep.kind == SLEEP_FUTEX || sleep_is_stop(out->sleep.kind)))
		jvm->requested = 0;
	/* A VM thread that is still awake gets no wake-up: then the requester's own wait shows it.
	 */
	else if (!jvm->requested && vm_thread_is_free &&
		 same_text(out->sleep.subject, REQUEST_LOCK)) {
		jvm->requested = time;
		jvm->requester = out->tid;
	}
}

static void woken(struct traced_jvm *jvm, int64_t time, const struct event_wake *wake)
{
	if (wake->stage && open_safepoint(jvm))
		episode_reached(jvm->safepoint, time, wake->stage, false);
	if (wake->tid == jvm->vm_thread && wake->sleep.kind == SLEEP_FUTEX &&
	    !episode_run_by(jvm, wake->tid)) {
		jvm->requested = time;
		jvm->requester = wake->waker_tid;
	}
}

static bool all_have_resumed(const struct traced_jvm *jvm, const struct open_episode *episode)
{
	vec_each(party, &episode->parties)
		if (party->blocked && track_next_run(tracks_find(&jvm->tracks, party->tid),
						     episode->stamps.leave_ns ?: episode->released ?: episode->stamps.end_ns) == ONGOING)
			return false;
	return true;
}

static void ticked(struct traced_jvm *jvm, int64_t now)
{
	const struct open_episode *episode = jvm->safepoint;

	if (episode && episode->ended &&
	    (all_have_resumed(jvm, episode) || now - episode->stamps.end_ns > RESUME_PATIENCE_NS))
		retire_safepoint(jvm, now);
	forget_the_past(jvm, now);
}

static void lost_events(struct traced_jvm *jvm, int64_t time)
{
	if (jvm->safepoint)
		jvm->safepoint->has_gap = true;
	vec_each(handshake, &jvm->handshakes)
		(*handshake)->has_gap = true;
	tracks_restart(&jvm->tracks, time);
	jvm->requested = 0;
	/* The record that opened the window may be among them. */
	jvm->window_open = true;
}

/* The trace ends with a report of what is still open, but a JVM's exit gives none. */
static void leave_unfinished(struct traced_jvm *jvm, struct open_episode *episode, int64_t time,
			     bool exited)
{
	if (episode->reported_open && !exited)
		return;
	episode->has_gap |= time - episode->probed < STUCK_NS;
	report(jvm, episode, time, !exited);
}

static void gone(struct traced_jvm *jvm, int64_t time, bool exited)
{
	vec_each(handshake, &jvm->handshakes)
		leave_unfinished(jvm, *handshake, time, exited);
	if (open_safepoint(jvm))
		leave_unfinished(jvm, jvm->safepoint, time, exited);
	else
		retire_safepoint(jvm, time);
}

static void scheduled(struct traced_jvm *jvm, const struct event *event)
{
	int64_t time = event->time_ns;

	tracks_event(&jvm->tracks, event);
	if (event->type == EVENT_SWITCH_OUT)
		switched_out(jvm, time, &event->switch_out);
	else if (event->type == EVENT_WAKE)
		woken(jvm, time, &event->wake);
	else if (event->type == EVENT_BLOCK)
		blocked(jvm, time, &event->block);
	else if (event->type == EVENT_CHECK && episode_run_by(jvm, event->check.tid))
		episode_checked(episode_run_by(jvm, event->check.tid), time, &event->check);
}

void traced_jvm_event(struct traced_jvm *jvm, const struct event *event)
{
	int64_t time = event->time_ns;

	switch (event->type) {
	case EVENT_THREAD:
		if (event->thread.is_vm_thread)
			jvm->vm_thread = event->thread.tid;
		return tracks_event(&jvm->tracks, event);
	case EVENT_THREAD_GONE:
		return tracks_event(&jvm->tracks, event);
	case EVENT_WINDOW:
		return event->window.open ? open_window(jvm, time) : close_window(jvm, time);
	case EVENT_BEGIN:
		return began(jvm, time, &event->begin);
	case EVENT_END:
		return ended(jvm, time, &event->end);
	case EVENT_STILL_OPEN:
		return still_open(jvm, time, &event->still_open.stamps);
	case EVENT_TICK:
		return ticked(jvm, time);
	case EVENT_LOSS:
		return lost_events(jvm, time);
	case EVENT_JVM_GONE:
		count_unseen(jvm, event->gone.serial + 1);
		return gone(jvm, time, event->gone.exited);
	default:
		/* A CPU can be just past the test as the window closes. */
		if (jvm->window_open)
			scheduled(jvm, event);
	}
}

void traced_jvm_free(struct traced_jvm *jvm)
{
	if (!jvm)
		return;
	episode_free(jvm->safepoint);
	vec_each(handshake, &jvm->handshakes)
		episode_free(*handshake);
	vec_free(&jvm->handshakes);
	tracks_free(&jvm->tracks);
	free(jvm);
}
