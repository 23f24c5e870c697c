/*
 * An episode is open from its EVENT_BEGIN to its EVENT_END, and is then explained and retired. One
 * whose threads have to resume lingers first: until they all have, the window closes, or the next
 * of its kind begins. After a loss, those that are open have a gap, and get no verdict.
 */
#include "analysis/engine/traced_jvm.h"

#include "analysis/engine/bystanders.h"
#include "analysis/engine/condense.h"
#include "analysis/engine/unfinished.h"
#include "analysis/kinds/kinds.h"

/* A thread that takes longer gets no resume time, so that reports stay prompt. */
#define RESUME_PATIENCE_NS NS_PER_S
#define MAX_OPEN 1024
#define REQUEST_LOCK "VMOperation_lock"

struct traced_jvm {
	struct traced_context *context;
	struct evidence evidence;
	struct tracks tracks;
	bool window_open;
	struct vm_request request;
	uint64_t last_pause;	    /* its ID */
	open_episode_list episodes; /* open or lingering, the oldest first */
};

struct traced_jvm *traced_jvm_new(struct traced_context *context, const struct jvm_info *info)
{
	struct traced_jvm *jvm = xcalloc(1, sizeof(*jvm));

	jvm->context = context;
	jvm->evidence = (struct evidence){info, &jvm->tracks, &context->host};
	return jvm;
}

const struct evidence *traced_jvm_evidence(const struct traced_jvm *jvm)
{
	return &jvm->evidence;
}

int64_t traced_jvm_horizon(const struct traced_jvm *jvm)
{
	int64_t horizon = jvm->request.time ?: ONGOING;

	vec_each(episode, &jvm->episodes)
		horizon = MIN(horizon, MIN((*episode)->requested ?: ONGOING, (*episode)->probed));
	return horizon;
}

static void forget_the_past(struct traced_jvm *jvm, int64_t now)
{
	tracks_forget_before(&jvm->tracks, MIN(traced_jvm_horizon(jvm), now));
}

static struct open_episode *find(const struct traced_jvm *jvm, enum episode_kind kind, uint64_t id)
{
	vec_each(episode, &jvm->episodes)
		if ((*episode)->kind == kind && (*episode)->id == id)
			return *episode;
	return NULL;
}

/* There is one at most, open or lingering. */
static struct open_episode *find_pause(const struct traced_jvm *jvm)
{
	vec_each(episode, &jvm->episodes)
		if (kinds[(*episode)->kind].stops_the_world)
			return *episode;
	return NULL;
}

/* The innermost, where the VM thread runs one within another. */
static struct open_episode *run_by(const struct traced_jvm *jvm, int32_t tid)
{
	for (size_t i = jvm->episodes.count; i-- > 0;)
		if (jvm->episodes.items[i]->tid == tid && !jvm->episodes.items[i]->ended)
			return jvm->episodes.items[i];
	return NULL;
}

/* NULL: there is nothing to tell. */
static void hand_on(struct traced_jvm *jvm, const struct episode *result)
{
	if (result)
		jvm->context->explained(jvm->context, result);
}

static void drop(struct traced_jvm *jvm, struct open_episode *episode)
{
	size_t kept = 0;

	vec_each(other, &jvm->episodes)
		if (*other != episode)
			jvm->episodes.items[kept++] = *other;
	jvm->episodes.count = kept;
	episode_free(episode);
}

static void retire(struct traced_jvm *jvm, struct open_episode *episode, int64_t now)
{
	if (!episode)
		return;
	episode->has_gap |= !episode->ended;
	hand_on(jvm, explain(&jvm->context->explainer, &jvm->evidence, episode, now));
	drop(jvm, episode);
}

/* Holds on two CPUs can race: a window with an episode open in it has not really closed. */
static bool start_afresh(struct traced_jvm *jvm, int64_t time, bool despite_gaps)
{
	vec_each(episode, &jvm->episodes)
		if (!(*episode)->ended && !(despite_gaps && (*episode)->has_gap))
			return false;
	while (jvm->episodes.count)
		retire(jvm, jvm->episodes.items[0], time);
	tracks_restart(&jvm->tracks, time);
	jvm->request.time = 0;
	return true;
}

static void open_window(struct traced_jvm *jvm, int64_t time)
{
	start_afresh(jvm, time, false);
	jvm->window_open = true;
}

static void close_window(struct traced_jvm *jvm, int64_t time)
{
	if (start_afresh(jvm, time, true))
		jvm->window_open = false;
}

static void count_unseen(struct traced_jvm *jvm, uint64_t next_pause)
{
	if (next_pause > jvm->last_pause)
		jvm->context->unseen =
			add_saturating(jvm->context->unseen,
				       (int64_t)MIN(next_pause - jvm->last_pause - 1, INT32_MAX));
	jvm->last_pause = next_pause;
}

static struct open_episode *add(struct traced_jvm *jvm, int64_t time,
				const struct event_begin *begin)
{
	if (kinds[begin->kind].stops_the_world) {
		retire(jvm, find_pause(jvm), time);
		count_unseen(jvm, begin->id);
	}
	if (jvm->episodes.count >= MAX_OPEN)
		retire(jvm, jvm->episodes.items[0], time);
	return *vec_push(&jvm->episodes) = episode_open(time, begin);
}

static void began(struct traced_jvm *jvm, int64_t time, const struct event_begin *begin)
{
	/* Only a damaged recording begins a kind that has events of its own. */
	if (!kind_rules[begin->kind])
		return;
	if (!jvm->window_open)
		open_window(jvm, time);

	struct open_episode *unfinished = run_by(jvm, begin->tid);

	/* Its end was lost. But a pause may hold a handshake. */
	if (unfinished && !kinds[unfinished->kind].stops_the_world)
		retire(jvm, unfinished, time);
	if (!begin->before_trace)
		tracks_saw_running(&jvm->tracks, begin->tid, time);
	if (kinds[begin->kind].stops_the_world)
		jvm->request.vm_thread = begin->tid;
	kind_rules[begin->kind]->take_request(add(jvm, time, begin), &jvm->request);
	if (begin->tid == jvm->request.vm_thread)
		jvm->request.time = 0;
	forget_the_past(jvm, time);
}

static void discount_pause(struct traced_jvm *jvm, const struct open_episode *pause)
{
	vec_each(other, &jvm->episodes)
		if (*other != pause)
			(*other)->paused_ns += overlap(episode_begin(pause), pause->stamps.end_ns,
						       (*other)->probed, ONGOING);
}

static void ended(struct traced_jvm *jvm, int64_t time, const struct event_end *end)
{
	struct open_episode *episode = find(jvm, end->kind, end->id);
	bool is_pause = kinds[end->kind].stops_the_world;

	/* The JVM's own stamps tell a pause's length, even where its begin was lost. */
	if (!episode && is_pause) {
		episode = add(jvm, time, &(struct event_begin){.kind = end->kind, .id = end->id});
		episode->has_gap = true;
	}
	if (!episode)
		return;
	episode_stamped(episode, end);
	if (is_pause && !episode->ended)
		discount_pause(jvm, episode);
	episode->ended = true;
	if (kind_has_phase(end->kind, PHASE_RESUME))
		return;
	retire(jvm, episode, time);
	forget_the_past(jvm, time);
}

static void still_open(struct traced_jvm *jvm, int64_t time, const struct event_end *stamps)
{
	struct open_episode *episode = find(jvm, stamps->kind, stamps->id);

	if (!episode || episode->ended)
		return;
	episode_stamped(episode, stamps);
	hand_on(jvm, explain_still_open(&jvm->context->explainer, &jvm->evidence, episode, time));
}

static void blocked(struct traced_jvm *jvm, int64_t time, const struct event_block *block)
{
	size_t open = 0;

	vec_each(episode, &jvm->episodes)
		open += (*episode)->kind == block->kind;
	vec_each(episode, &jvm->episodes)
		if ((*episode)->kind == block->kind && !(*episode)->ended &&
		    kind_rules[block->kind]->is_polled_by(*episode, block->tid,
							  jvm->request.vm_thread, open))
			episode_blocked(*episode, time, block);
}

static void switched_out(struct traced_jvm *jvm, int64_t time, const struct event_switch_out *out)
{
	struct open_episode *episode = run_by(jvm, out->tid);
	struct vm_request *request = &jvm->request;

	if (episode) {
		episode_reached(episode, time, kind_rules[episode->kind]->stage_at(out), true);
	} else if (out->tid == request->vm_thread &&
		   (out->sleep.kind == SLEEP_FUTEX || sleep_is_stop(out->sleep.kind))) {
		request->time = 0;
	} else if (!request->time && same_text(out->sleep.subject, REQUEST_LOCK) &&
		   !run_by(jvm, request->vm_thread)) {
		/*
		 * A VM thread that is still awake gets no wake-up: the requester's wait shows it.
		 */
		request->time = time;
		request->requester = out->tid;
	}
}

static void woken(struct traced_jvm *jvm, int64_t time, const struct event_wake *wake)
{
	struct open_episode *pause = wake->stage ? find_pause(jvm) : NULL;

	if (pause && !pause->ended)
		episode_reached(pause, time, wake->stage, false);
	if (wake->tid == jvm->request.vm_thread && wake->sleep.kind == SLEEP_FUTEX &&
	    !run_by(jvm, wake->tid)) {
		jvm->request.time = time;
		jvm->request.requester = wake->waker_tid;
	}
}

/* When the last of its threads ran again; ONGOING if one has yet to. */
static int64_t last_resumption(const struct traced_jvm *jvm, const struct open_episode *episode)
{
	int64_t released = episode_release(episode) ?: episode->stamps.end_ns, last = released;

	vec_each(party, &episode->parties)
		if (party->blocked && last != ONGOING)
			last = MAX(last,
				   track_next_run(tracks_find(&jvm->tracks, party->tid), released));
	return last;
}

/* The threads that it wakes can keep the VM thread from its CPU, and so from the end, for long. */
static bool is_leaving(const struct open_episode *pause)
{
	return !pause->ended && episode_release(pause);
}

int64_t traced_jvm_resumed(const struct traced_jvm *jvm)
{
	const struct open_episode *pause = find_pause(jvm);

	return pause ? pause->all_resumed : 0;
}

static void ticked(struct traced_jvm *jvm, int64_t now)
{
	struct open_episode *pause = find_pause(jvm);

	if (pause && pause->ended) {
		if (last_resumption(jvm, pause) != ONGOING ||
		    now - pause->stamps.end_ns > RESUME_PATIENCE_NS)
			retire(jvm, pause, now);
	} else if (pause && is_leaving(pause) && !pause->has_gap && !pause->before_trace &&
		   !pause->all_resumed) {
		int64_t last = last_resumption(jvm, pause);

		pause->all_resumed = last == ONGOING ? 0 : last;
	}
	forget_the_past(jvm, now);
	forget_bystanders(&jvm->tracks, &jvm->episodes, jvm->request.vm_thread);
	condense(&jvm->tracks, &jvm->context->host);
}

static void lost_events(struct traced_jvm *jvm, int64_t time)
{
	struct open_episode *pause = find_pause(jvm);

	/* Its threads have been let go, and the end of their waits will not be seen. */
	if (pause && is_leaving(pause) && !pause->all_resumed)
		pause->all_resumed = time;
	vec_each(episode, &jvm->episodes)
		(*episode)->has_gap = true;
	tracks_restart(&jvm->tracks, time);
	jvm->request.time = 0;
	/* The record that opened the window may be among them. */
	jvm->window_open = true;
}

static void went(struct traced_jvm *jvm, int64_t time, const struct event_jvm_gone *gone)
{
	count_unseen(jvm, gone->serial + 1);
	vec_each(episode, &jvm->episodes)
		hand_on(jvm, explain_left_behind(&jvm->context->explainer, &jvm->evidence, *episode,
						 time, gone));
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
	else if (event->type == EVENT_CHECK && run_by(jvm, event->check.tid))
		episode_checked(run_by(jvm, event->check.tid), time, &event->check);
}

static void looked_inside(struct traced_jvm *jvm, const struct event *event)
{
	struct open_episode *pause = find_pause(jvm);

	if (pause && event->type == EVENT_COLLECTED && event->collected.id == pause->id)
		episode_collected(pause, &event->collected.gc);
	else if (pause && event->type == EVENT_REQUESTED && event->requested.id == pause->id)
		episode_requested(pause, &event->requested);
}

void traced_jvm_event(struct traced_jvm *jvm, const struct event *event)
{
	int64_t time = event->time_ns;

	switch (event->type) {
	case EVENT_THREAD:
		if (event->thread.is_vm_thread)
			jvm->request.vm_thread = event->thread.tid;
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
	case EVENT_COLLECTED:
	case EVENT_REQUESTED:
		return looked_inside(jvm, event);
	case EVENT_TICK:
		return ticked(jvm, time);
	case EVENT_LOSS:
		return lost_events(jvm, time);
	case EVENT_JVM_GONE:
		return went(jvm, time, &event->gone);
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
	vec_each(episode, &jvm->episodes)
		episode_free(*episode);
	vec_free(&jvm->episodes);
	tracks_free(&jvm->tracks);
	free(jvm);
}
