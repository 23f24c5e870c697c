#include "analysis/analysis.h"

#include "analysis/excerpt.h"
#include "analysis/findings/findings.h"
#include "analysis/join/log_stage.h"
#include "analysis/kinds/stalls/stalls.h"
#include "analysis/known_jvm.h"
#include "analysis/problems/diagnose.h"
#include "analysis/problems/standings.h"
#include "analysis/summarize.h"

#define THINNED_NOTE \
	"A flight recorder keeps threads only for slow episodes: the others are not in the threads' figures."

struct analysis {
	struct event_sink input;
	struct traced_context traced;
	struct log_stage *log_stage;
	struct sink results;
	struct findings *findings;
	struct summarizer summarizer;
	struct sink *view;

	struct table jvms; /* by id, until they have gone */
	VEC(struct known_jvm *) departed;
	bool started, is_thinned, lacks_its_start;
	struct excerpt excerpt;
	int64_t start_ns, wall_ns, next_interval_ns;
};

static void on_explained(struct traced_context *context, const struct episode *episode)
{
	log_stage_traced(container_of(context, struct analysis, traced)->log_stage, episode);
}

static void advance_clock(struct analysis *analysis, int64_t now_ns)
{
	struct summary *summary = &analysis->summarizer.summary;
	int64_t interval_ns = analysis->view->wishes.interval_ns;

	now_ns = excerpt_clamp(analysis->excerpt, now_ns);
	summary->duration_ns = MAX(summary->duration_ns, now_ns);
	if (!interval_ns || now_ns < analysis->next_interval_ns)
		return;
	summarizer_sort_threads(&analysis->summarizer);
	sink_call(analysis->view, interval, analysis->next_interval_ns, summary);
	summarizer_reset_threads(&analysis->summarizer);
	analysis->next_interval_ns = add_saturating(now_ns - now_ns % interval_ns, interval_ns);
}

FLATTEN static void on_episode(struct sink *results, const struct episode *episode)
{
	struct analysis *analysis = container_of(results, struct analysis, results);

	/* A log has no ticks. */
	if (episode->jvm->from_log && episode->has_begin) {
		advance_clock(analysis, episode->begin_ns + MAX(episode->total_ns, 0));
		if (analysis->excerpt.span_ns)
			ledger_cover(&known(episode->jvm)->ledger,
				     excerpt_clamp(analysis->excerpt, episode->begin_ns),
				     excerpt_clamp(analysis->excerpt,
						   episode->begin_ns + MAX(episode->total_ns, 0)));
	}
	if (!excerpt_has_episode(analysis->excerpt, episode)) {
		if (!episode_is_open(episode))
			summarizer_track_open(&analysis->summarizer, episode);
		return;
	}
	summarizer_episode(&analysis->summarizer, &known(episode->jvm)->summary, episode);
	if (excerpt_reached_by(analysis->excerpt, episode))
		sink_call(analysis->view, episode, episode);
	if (episode_is_open(episode))
		return;
	ledger_episode(&known(episode->jvm)->ledger, episode);
	findings_episode(analysis->findings, episode);
}

static void on_finding(struct sink *results, const struct finding *finding)
{
	struct analysis *analysis = container_of(results, struct analysis, results);

	summarizer_finding(&analysis->summarizer, finding);
	ledger_finding(&known(finding->jvm)->ledger, finding);
	sink_call(analysis->view, finding, finding);
}

static void on_claim(struct sink *results UNUSED, const struct claim *claim)
{
	ledger_claim(&known(claim->jvm)->ledger, claim);
}

/* Since the start, and within what was asked for. */
static int64_t time_of(const struct analysis *analysis, const struct event *event)
{
	return excerpt_clamp(analysis->excerpt, event->time_ns - analysis->start_ns);
}

static bool is_asked_for(const struct analysis *analysis, const struct event *event)
{
	return excerpt_has(analysis->excerpt, event->time_ns - analysis->start_ns);
}

NOINLINE static void start(struct analysis *analysis, const struct event *event)
{
	analysis->started = true;
	analysis->is_thinned = event->start.segment;
	analysis->lacks_its_start = event->start.segment > 1;
	analysis->excerpt.span_ns = event->start.span_ns;
	analysis->wall_ns = event->start.wall_ns;
	analysis->traced.explainer.cpus = event->start.cpus;
	analysis->start_ns = analysis->traced.explainer.start_ns = event->time_ns;
	sink_call(analysis->view, start,
		  &(struct trace_start){event->start.wall_ns, event->start.live,
					event->start.obstacle});
}

static void add_jvm(struct analysis *analysis, const struct event *event)
{
	struct known_jvm *jvm = known_jvm_new(event, &analysis->traced);

	ledger_open(&jvm->ledger, &jvm->info, time_of(analysis, event), analysis->wall_ns);
	table_put(&analysis->jvms, event->jvm, jvm);
	summarizer_jvm(&analysis->summarizer, &jvm->summary);
	sink_call(analysis->view, jvm, &jvm->info);
	findings_event(analysis->findings, &jvm->info, event, analysis->start_ns);
}

static void tell_stalls(struct analysis *analysis, struct known_jvm *jvm, const struct event *event)
{
	int64_t *queued_ns = &jvm->ledger.totals.queued_ns;

	if (event->type == EVENT_STALLS_WATCHED)
		known_jvm_watch_stalls(jvm, event, analysis->start_ns, &analysis->results);
	if (!jvm->stalls)
		return;
	if (event->type == EVENT_LOAD && is_asked_for(analysis, event))
		*queued_ns = add_saturating(*queued_ns, event->load.queued_ns);
	stall_watch_event(jvm->stalls, event);
}

static void see_off(struct analysis *analysis, struct known_jvm *jvm, const struct event *event)
{
	known_jvm_leave(jvm, event, time_of(analysis, event), &analysis->traced);
	/* Or what is open ends, for all that is known, before the part that was asked for. */
	if (event->time_ns > analysis->start_ns)
		known_jvm_charge_open(jvm, &analysis->summarizer.summary.open);
	summarizer_forget(&analysis->summarizer, &jvm->info);
}

static void conclude(struct analysis *analysis, struct known_jvm *jvm, const struct event *event)
{
	struct event_jvm_gone gone = event->gone;

	gone.unconfirmed |= jvm->was_unconfirmed;
	/* The kernel's counts are those of one whole recording. */
	if (analysis->excerpt.span_ns || analysis->lacks_its_start || jvm->left_ns ||
	    jvm->was_reviewed) {
		gone.throttled_ns = NS_UNKNOWN;
		gone.quota_cgroup = NULL;
	}
	known_jvm_charge_open(jvm, &analysis->summarizer.summary.open);
	ledger_close(&jvm->ledger, time_of(analysis, event), &gone);
	jvm->summary.exited = event->gone.exited;
	jvm->summary.diagnosis = diagnose(&jvm->ledger, &jvm->arena);
}

static void remove_jvm(struct analysis *analysis, struct known_jvm *jvm, const struct event *event)
{
	known_jvm_tell(jvm, event);
	log_stage_event(analysis->log_stage, &jvm->info, event, analysis->start_ns);
	findings_event(analysis->findings, &jvm->info, event, analysis->start_ns);
	conclude(analysis, jvm, event);
	sink_call(analysis->view, jvm_gone, &jvm->summary);
	table_remove(&analysis->jvms, event->jvm);
	if (analysis->view->wishes.endless) {
		summarizer_forget(&analysis->summarizer, &jvm->info);
		return known_jvm_free(jvm);
	}
	known_jvm_stop_following(jvm);
	*vec_push(&analysis->departed) = jvm;
}

/* Returns the earliest instant that any of them still needs. */
static int64_t tell_traced_jvms(struct analysis *analysis, const struct event *event)
{
	int64_t horizon = event->time_ns;

	table_each(slot, &analysis->jvms) {
		struct known_jvm *jvm = slot->value;

		if (jvm->traced) {
			known_jvm_tell(jvm, event);
			horizon = MIN(horizon, traced_jvm_horizon(jvm->traced));
		}
	}
	return horizon;
}

static void collect_unseen(struct analysis *analysis)
{
	struct kind_summary *pauses = &analysis->summarizer.summary.kinds[KIND_OF_PAUSES];

	/* They show as a gap in the IDs, and so do those that were thinned out. */
	if (!analysis->is_thinned && !analysis->excerpt.span_ns)
		pauses->incomplete = add_saturating(pauses->incomplete, analysis->traced.unseen);
	analysis->traced.unseen = 0;
}

static void give_standings(struct analysis *analysis, int64_t now_ns)
{
	struct standings_table table = {0};

	table_each(slot, &analysis->jvms) {
		struct known_jvm *jvm = slot->value;

		standings_add(&table, &jvm->summary, &jvm->ledger,
			      &analysis->summarizer.summary.open, now_ns);
	}
	standings_give(&table, analysis->view);
}

static void give_reviews(struct analysis *analysis, int64_t now_ns)
{
	table_each(slot, &analysis->jvms) {
		struct known_jvm *jvm = slot->value;
		struct arena arena = {0};

		if (!jvm->traced || jvm->is_away ||
		    now_ns - jvm->ledger.begin_ns < analysis->view->wishes.review_ns)
			continue;
		jvm->ledger.end_ns = now_ns;

		struct diagnosis diagnosis = diagnose(&jvm->ledger, &arena);

		sink_call(analysis->view, review, &diagnosis);
		arena_free(&arena);
		ledger_start_afresh(&jvm->ledger, now_ns);
		jvm->was_reviewed = true;
	}
}

NOINLINE static void tick(struct analysis *analysis, const struct event *event)
{
	int64_t now_ns = event->time_ns - analysis->start_ns;

	host_forget_before(&analysis->traced.host, tell_traced_jvms(analysis, event));
	log_stage_event(analysis->log_stage, NULL, event, analysis->start_ns);
	findings_event(analysis->findings, NULL, event, analysis->start_ns);
	collect_unseen(analysis);
	advance_clock(analysis, now_ns);
	if (!is_asked_for(analysis, event))
		return;
	sink_call(analysis->view, tick, now_ns, &analysis->summarizer.summary);
	if (analysis->view->wishes.review_ns)
		give_reviews(analysis, now_ns);
	if (analysis->view->wants_standings &&
	    analysis->view->wants_standings(analysis->view, now_ns))
		give_standings(analysis, now_ns);
}

NOINLINE static void count_loss(struct analysis *analysis, const struct event *event)
{
	struct summary *summary = &analysis->summarizer.summary;
	int64_t counted = is_asked_for(analysis, event) ? event->loss.events : 0;

	summary->lost_events = add_saturating(summary->lost_events, counted);
	summary->damaged_lines = add_saturating(summary->damaged_lines, event->loss.damaged_lines);
	if (!event->loss.events)
		return;
	table_each(slot, &analysis->jvms) {
		struct known_jvm *jvm = slot->value;
		int64_t *lost = &jvm->ledger.totals.lost_events;

		if (!jvm->traced || (event->jvm && event->jvm != jvm->info.id))
			continue;
		known_jvm_tell(jvm, event);
		*lost = add_saturating(*lost, counted);
	}
	log_stage_event(analysis->log_stage, NULL, event, analysis->start_ns);
}

static void replay_figures(struct analysis *analysis, struct known_jvm *jvm,
			   const struct event_figures *figures)
{
	if (analysis->view->wishes.threads)
		summarizer_note(&analysis->summarizer, THINNED_NOTE);
	if (excerpt_may_have(analysis->excerpt, figures->first_ns - analysis->start_ns,
			     figures->last_ns - analysis->start_ns))
		known_jvm_replay(jvm, figures, analysis->start_ns, &analysis->results);
}

/* Such an event is no part of an episode, so it counts only at its own time. */
static bool stands_alone(const struct event *event)
{
	return is_finding_event(event->type) ||
	       (event->type == EVENT_COLLECTED && event->collected.gc.kind == COLLECTION_CYCLE);
}

NOINLINE static void route_to_jvm(struct analysis *analysis, const struct event *event)
{
	struct known_jvm *jvm = table_get(&analysis->jvms, event->jvm);

	if (!jvm) {
		if (event->type == EVENT_JVM)
			add_jvm(analysis, event);
	} else if (event->type == EVENT_JVM) {
		known_jvm_return(jvm, time_of(analysis, event));
	} else if (stands_alone(event) && !is_asked_for(analysis, event)) {
		return;
	} else if (event->type == EVENT_BLIND_SPOTS) {
		ledger_blind_spots(&jvm->ledger, &event->blind_spots);
	} else if (event->type == EVENT_FIGURES) {
		replay_figures(analysis, jvm, &event->figures);
	} else if (event->type == EVENT_COLLECTED && event->collected.gc.kind == COLLECTION_CYCLE) {
		ledger_cycle(&jvm->ledger, &event->collected.gc);
		sink_call(analysis->view, cycle, &jvm->info, event->time_ns - analysis->start_ns,
			  &event->collected.gc);
	} else if (is_log_event(event->type) && !is_finding_event(event->type)) {
		log_stage_event(analysis->log_stage, &jvm->info, event, analysis->start_ns);
	} else if (is_stall_event(event->type) || event->type == EVENT_THROTTLE) {
		tell_stalls(analysis, jvm, event);
	} else if (is_traced_event(event->type)) {
		known_jvm_tell(jvm, event);
	} else if (event->type == EVENT_JVM_GONE) {
		(event->gone.may_return ? see_off : remove_jvm)(analysis, jvm, event);
	} else {
		findings_event(analysis->findings, &jvm->info, event, analysis->start_ns);
	}
}

/* Nearly all events of a log are these, so they take the shortest way. */
static void route_logged(struct analysis *analysis, const struct event *event)
{
	struct known_jvm *jvm = table_get(&analysis->jvms, event->jvm);

	if (jvm)
		log_stage_logged(analysis->log_stage, &jvm->info, &event->logged,
				 analysis->start_ns);
}

static void on_event(struct event_sink *input, const struct event *event)
{
	struct analysis *analysis = container_of(input, struct analysis, input);

	if (analysis->started == (event->type == EVENT_START))
		return;
	switch (event->type) {
	case EVENT_START:
		return start(analysis, event);
	case EVENT_LOGGED:
		return route_logged(analysis, event);
	case EVENT_TICK:
		return tick(analysis, event);
	case EVENT_LOSS:
		return count_loss(analysis, event);
	case EVENT_UNTRACED:
		return sink_call(analysis->view, untraced, &event->info);
	case EVENT_UNTRACED_GONE:
		return sink_call(analysis->view, untraced_gone, event->jvm);
	case EVENT_NOTE:
		analysis->summarizer.summary.was_read_in_part |= event->note.is_of_unread;
		return summarizer_note(&analysis->summarizer, event->note.text);
	case EVENT_CPU_USE:
		return host_event(&analysis->traced.host, event);
	case EVENT_THROTTLE:
		host_event(&analysis->traced.host, event);
		return route_to_jvm(analysis, event);
	default:
		return route_to_jvm(analysis, event);
	}
}

struct analysis *analysis_new(struct sink *view)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->view = view;
	analysis->next_interval_ns = view->wishes.interval_ns;
	analysis->input.event = on_event;
	analysis->traced.explained = on_explained;
	analysis->traced.explainer.with_timeline = view->wishes.timelines;
	analysis->results = (struct sink){.wishes = view->wishes,
					  .episode = on_episode,
					  .finding = on_finding,
					  .claim = on_claim};
	analysis->log_stage = log_stage_new(&analysis->results);
	analysis->findings = findings_new(&analysis->results);
	summarizer_init(&analysis->summarizer, &view->wishes);
	return analysis;
}

struct event_sink *analysis_input(struct analysis *analysis)
{
	return &analysis->input;
}

int analysis_finish(struct analysis *analysis)
{
	/* A source that broke off has not said that its JVMs went. */
	while (analysis->jvms.count) {
		struct known_jvm *jvm = table_next(&analysis->jvms, NULL)->value;
		int64_t end_ns =
			analysis->start_ns + MAX(analysis->summarizer.summary.duration_ns, 0);

		remove_jvm(analysis, jvm,
			   &(struct event){EVENT_JVM_GONE, jvm->info.id, end_ns,
					   .gone.throttled_ns = NS_UNKNOWN});
	}
	collect_unseen(analysis);
	summarizer_finish(&analysis->summarizer);
	return analysis->view->end
		       ? analysis->view->end(analysis->view, &analysis->summarizer.summary)
		       : 0;
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	log_stage_free(analysis->log_stage);
	findings_free(analysis->findings);
	summarizer_free(&analysis->summarizer);
	table_free(&analysis->jvms, known_jvm_free);
	vec_each(jvm, &analysis->departed)
		known_jvm_free(*jvm);
	vec_free(&analysis->departed);
	explainer_free(&analysis->traced.explainer);
	host_free(&analysis->traced.host);
	free(analysis);
}
