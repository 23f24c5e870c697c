/*
 * Whether an episode was slow is only known once it is over. So each event waits in a backlog,
 * while an analysis of the thinner's own explains the episodes.
 *
 * An episode's stretch of events runs from the opening of the window, or the end of the episode
 * before, to the event at which it was explained. What a window shows is needed where it lies in
 * the stretch of an episode that is not known to be ordinary. An ordinary one loses its begin and
 * its end even there, and gets figures instead. All other events are kept, so a kind of episode
 * that has events of its own needs nothing here.
 */
#include "flight/thinner.h"

#include "analysis/analysis.h"
#include "analysis/figures.h"
#include "analysis/kinds/kinds.h"
#include "flight/sieve.h"
#include "flight/tally.h"

/* An event waits for one to two generations. An episode that outlasts that is a slow one. */
#define GENERATION_NS (200 * NS_PER_MS)
#define GENERATION_EVENTS 32768
#define MAX_UNJUDGED 1024
#define NOT_YET INT64_MAX

/* An episode that has begun, and has not been explained. Its events go by their numbers. */
struct unjudged {
	uint8_t kind;
	uint64_t id;
	int64_t begin_ns; /* as the analysis will have it */
	int64_t first_event, begin_event, end_event;
};

struct thinned_jvm {
	uint32_t id;
	bool from_log;
	int32_t vm_thread;
	/* The first event of the next stretch: of the VM thread's episode, or another's. */
	int64_t vm_threads_next, others_next;
	VEC(struct unjudged) unjudged;
	struct tally tally;
};

struct thinner {
	struct event_sink input, figures;
	struct sink judge;
	struct analysis *analysis;
	struct table jvms; /* by id */
	int64_t start_ns, now_ns, aged_ns;
	bool has_reported; /* at the present event: an episode that a replay must report again */
	int64_t next_use;  /* the first event, since the last tick, that no wait has needed */
	struct backlog backlog;
	struct sieve sieve;
	struct arena scratch;
};

static void hold_figures(struct event_sink *figures, const struct event *event)
{
	backlog_add(&container_of(figures, struct thinner, figures)->backlog, event);
}

static void need(struct backlog *backlog, const struct thinned_jvm *jvm, int64_t first, int64_t end)
{
	for (int64_t number = MAX(first, backlog->old.first); number < end; number++) {
		struct held_event *held = backlog_at(backlog, number);

		held->is_needed |= held->jvm == jvm->id || held->type == EVENT_CPU_USE;
	}
}

/* Who had a CPU is told once between two ticks, so perhaps for a switch that is not kept. */
static void need_uses(struct thinner *thinner)
{
	struct backlog *backlog = &thinner->backlog;

	for (int64_t number = MAX(thinner->next_use, backlog->old.first);
	     number < backlog_end(backlog); number++)
		backlog_at(backlog, number)->is_needed |=
			backlog_at(backlog, number)->type == EVENT_CPU_USE;
	thinner->next_use = backlog_end(backlog);
}

static void forget(struct thinned_jvm *jvm, struct unjudged *episode)
{
	*episode = jvm->unjudged.items[--jvm->unjudged.count];
}

static void keep_evidence(struct thinner *thinner, struct thinned_jvm *jvm,
			  struct unjudged *episode)
{
	need(&thinner->backlog, jvm, episode->first_event, backlog_end(&thinner->backlog));
	forget(jvm, episode);
}

/* They take the place of its begin, so that the events after it still find the pause known. */
static void give_own_figures(struct thinner *thinner, const struct episode *episode,
			     const struct unjudged *known)
{
	struct figures figures = figures_of(episode);
	int64_t times[TIME_COUNT];

	arena_reset(&thinner->scratch);
	figures_read_times(episode, times);
	figures_set_times(&figures, times, &thinner->scratch);
	backlog_set_stand_in(
		&thinner->backlog, known->begin_event,
		&(struct event){EVENT_FIGURES, episode->jvm->id, known->begin_ns,
				.figures = {known->begin_ns, known->begin_ns, &figures, 1}});
}

static void judge(struct sink *sink, const struct episode *episode)
{
	struct thinner *thinner = container_of(sink, struct thinner, judge);
	struct backlog *backlog = &thinner->backlog;
	struct thinned_jvm *jvm = table_get(&thinner->jvms, episode->jvm->id);

	thinner->has_reported |= !figures_suffice(episode) || !kind_rules[episode->kind];
	if (!jvm || episode_is_open(episode))
		return;
	vec_each(known, &jvm->unjudged) {
		if (known->kind != episode->kind ||
		    known->begin_ns - thinner->start_ns != episode->begin_ns)
			continue;
		if (!figures_suffice(episode) || known->end_event == NOT_YET ||
		    known->begin_event < backlog->old.first)
			return keep_evidence(thinner, jvm, known);
		backlog_at(backlog, known->begin_event)->is_struck_out = true;
		backlog_at(backlog, known->end_event)->is_struck_out = true;
		if (!tally_take(&jvm->tally, episode, known->begin_ns, thinner->now_ns))
			give_own_figures(thinner, episode, known);
		return forget(jvm, known);
	}
}

static bool is_vm_threads(const struct thinned_jvm *jvm, enum episode_kind kind, int32_t tid)
{
	return kinds[kind].stops_the_world || tid == jvm->vm_thread;
}

static void began(struct thinner *thinner, struct thinned_jvm *jvm, const struct event_begin *begin,
		  int64_t number)
{
	int64_t first = is_vm_threads(jvm, begin->kind, begin->tid) ? jvm->vm_threads_next
								    : jvm->others_next;

	if (jvm->unjudged.count == MAX_UNJUDGED)
		keep_evidence(thinner, jvm, jvm->unjudged.items);
	*vec_push(&jvm->unjudged) = (struct unjudged){
		begin->kind, begin->id, thinner->now_ns, MIN(first, number), number, NOT_YET};
}

/* Returns NULL if its begin was lost. */
static struct unjudged *stamped(struct thinned_jvm *jvm, const struct event_end *stamps)
{
	vec_each(known, &jvm->unjudged) {
		if (known->kind == stamps->kind && known->id == stamps->id) {
			known->begin_ns = stamps->begin_ns ?: known->begin_ns;
			return known;
		}
	}
	return NULL;
}

static void ended(struct thinner *thinner, struct thinned_jvm *jvm, const struct event_end *end,
		  int64_t number)
{
	struct unjudged *known = stamped(jvm, end);

	if (known)
		known->end_event = number;
	else
		need(&thinner->backlog, jvm, number, number + 1);
	jvm->others_next = number + 1;
	if (is_vm_threads(jvm, end->kind, end->tid))
		jvm->vm_threads_next = number + 1;
}

static void follow(struct thinner *thinner, struct thinned_jvm *jvm, const struct event *event)
{
	int64_t number = backlog_end(&thinner->backlog) - 1;

	if (event->type == EVENT_BEGIN)
		began(thinner, jvm, &event->begin, number);
	else if (event->type == EVENT_END)
		ended(thinner, jvm, &event->end, number);
	else if (event->type == EVENT_STILL_OPEN)
		stamped(jvm, &event->still_open.stamps);
	else if (event->type == EVENT_THREAD && event->thread.is_vm_thread)
		jvm->vm_thread = event->thread.tid;
	else if (event->type == EVENT_WINDOW)
		jvm->vm_threads_next = jvm->others_next = event->window.open ? number : NOT_YET;
}

/* What an episode may yet turn out to need is kept. */
static void need_undecided(struct backlog *backlog, const struct thinned_jvm *jvm, int64_t end)
{
	int64_t first = jvm->others_next;

	vec_each(episode, &jvm->unjudged)
		first = MIN(first, episode->first_event);
	need(backlog, jvm, first, end);
}

static void release_old(struct thinner *thinner)
{
	table_each(slot, &thinner->jvms)
		need_undecided(&thinner->backlog, slot->value, thinner->backlog.young.first);
	sieve_pass(&thinner->sieve, &thinner->backlog.old);
	backlog_age(&thinner->backlog);
	thinner->aged_ns = thinner->now_ns;
}

static void add_jvm(struct thinner *thinner, const struct event *event)
{
	struct thinned_jvm *jvm = xcalloc(1, sizeof(*jvm));

	*jvm = (struct thinned_jvm){.id = event->jvm,
				    .from_log = event->info.from_log,
				    .vm_threads_next = NOT_YET,
				    .others_next = NOT_YET,
				    .tally = {.out = &thinner->figures, .jvm = event->jvm}};
	table_put(&thinner->jvms, jvm->id, jvm);
}

static void remove_jvm(struct thinner *thinner, struct thinned_jvm *jvm)
{
	need_undecided(&thinner->backlog, jvm, backlog_end(&thinner->backlog));
	tally_flush(&jvm->tally, thinner->now_ns);
	tally_free(&jvm->tally);
	vec_free(&jvm->unjudged);
	free(table_remove(&thinner->jvms, jvm->id));
}

/* The figures so far go before it: what it tells of may have overlapped their pauses. */
static void take_other(struct thinner *thinner, struct thinned_jvm *jvm, const struct event *event)
{
	struct event_sink *analysis = analysis_input(thinner->analysis);

	if (event->type == EVENT_START)
		thinner->start_ns = event->time_ns;
	if (event->type == EVENT_JVM && !jvm)
		add_jvm(thinner, event);
	thinner->has_reported = false;
	analysis->event(analysis, event);
	if (event->type == EVENT_JVM_GONE && jvm)
		remove_jvm(thinner, jvm);
	else if (jvm && !is_routine(event->type))
		tally_flush(&jvm->tally, event->time_ns);
	if (event->type == EVENT_TICK)
		table_each(slot, &thinner->jvms)
			tally_tick(&((struct thinned_jvm *)slot->value)->tally, event->time_ns);
	if (event->type == EVENT_TICK)
		thinner->next_use = backlog_end(&thinner->backlog);
	else if (event->type == EVENT_WAITED &&
		 (event->waited.queued_ns || event->waited.kind == STALL_HOST))
		need_uses(thinner);
	backlog_add(&thinner->backlog, event);
	/* Time alone can close an episode, so that tick is kept. */
	vec_last(&thinner->backlog.young.events)->is_needed = thinner->has_reported;
}

/* A followed log has a line for each episode, ordinary or not. */
static bool is_for_the_join(enum event_type type)
{
	return type == EVENT_LOG_FOLLOWED || type == EVENT_LOGGED || type == EVENT_LOG_GAP;
}

static void on_event(struct event_sink *input, const struct event *event)
{
	struct thinner *thinner = container_of(input, struct thinner, input);
	struct event_sink *analysis = analysis_input(thinner->analysis);
	struct thinned_jvm *jvm = table_get(&thinner->jvms, event->jvm);

	thinner->now_ns = event->time_ns;
	if (jvm && is_traced_event(event->type)) {
		backlog_add(&thinner->backlog, event);
		follow(thinner, jvm, event);
		analysis->event(analysis, event);
	} else if (!jvm || jvm->from_log || !is_for_the_join(event->type)) {
		take_other(thinner, jvm, event);
	}
	if ((event->type == EVENT_TICK && event->time_ns - thinner->aged_ns >= GENERATION_NS) ||
	    thinner->backlog.young.events.count >= GENERATION_EVENTS)
		release_old(thinner);
}

struct thinner *thinner_new(struct event_sink *out)
{
	struct thinner *thinner = xcalloc(1, sizeof(*thinner));

	thinner->input.event = on_event;
	thinner->figures.event = hold_figures;
	thinner->judge = (struct sink){.wishes.endless = true, .episode = judge};
	thinner->analysis = analysis_new(&thinner->judge);
	thinner->sieve.out = out;
	return thinner;
}

struct event_sink *thinner_input(struct thinner *thinner)
{
	return &thinner->input;
}

bool thinner_is_between_windows(const struct thinner *thinner)
{
	return !thinner->sieve.open_windows.count;
}

void thinner_close(struct thinner *thinner)
{
	while (thinner->jvms.count)
		remove_jvm(thinner, table_next(&thinner->jvms, NULL)->value);
	release_old(thinner);
	release_old(thinner);
	analysis_free(thinner->analysis);
	table_free(&thinner->jvms, NULL);
	backlog_free(&thinner->backlog);
	arena_free(&thinner->scratch);
	sieve_free(&thinner->sieve);
	free(thinner);
}
