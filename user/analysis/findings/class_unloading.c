/*
 * Pauses that go into unloading classes, and the compiled code that dies with them. The probes tell
 * which pause a round of unloading was in. OpenJ9's log has the round first, and then its pause.
 */
#include "analysis/findings/finder.h"
#include "analysis/problems/heap.h"

/* One pause must reach all three. */
#define MIN_CLASSES 100
#define MIN_NS (2 * NS_PER_MS)
#define MIN_PERCENT 10

/* With fewer loaders, the cost of each is mostly noise. */
#define GROWTH_MIN_LOADERS 1000
#define GROWTH_LOADERS_FACTOR 2
#define GROWTH_COST_FACTOR 1.5

struct rounds {
	/* Those since the last report. */
	bool has_begun, is_worth_reporting;
	struct finding finding;
	struct pause longest;
	/* Those whose pause is yet to come. */
	int64_t pending_ns, pending_classes;
	/* Of the whole trace. */
	struct loader_batch few, many;
	struct heap_watch heap;
};

static void compare_batch(struct rounds *seen, int64_t loaders, int64_t class_ns)
{
	struct loader_batch batch = {loaders, class_ns / MAX(loaders, 1)};

	if (loaders < GROWTH_MIN_LOADERS)
		return;
	if (!seen->few.loaders || loaders < seen->few.loaders)
		seen->few = batch;
	if (loaders > seen->many.loaders)
		seen->many = batch;
}

static bool cost_grows(const struct loader_batch *few, const struct loader_batch *many)
{
	return few->per_loader_ns > 0 && many->loaders / GROWTH_LOADERS_FACTOR >= few->loaders &&
	       (double)many->per_loader_ns >= GROWTH_COST_FACTOR * (double)few->per_loader_ns;
}

struct round {
	int64_t begin_ns, loaders, classes, class_ns, code_ns;
};

/* Returns the sums, for what only one source knows. */
static struct unloading *add_round(struct rounds *seen, const struct finder_context *context,
				   const struct round *round)
{
	struct unloading *sum = &seen->finding.unloading;

	if (!seen->has_begun) {
		seen->finding = finding_blank(context->jvm, problems[PROBLEM_CLASS_UNLOADING].name,
					      FINDING_UNLOADING);
		seen->finding.begin_ns = MAX(round->begin_ns, NS_UNKNOWN);
		seen->longest = (struct pause){0};
		seen->has_begun = true;
	}
	add_amount(&sum->rounds, 1);
	add_amount(&sum->loaders, round->loaders);
	add_amount(&sum->classes, round->classes);
	add_amount(&sum->class_ns, round->class_ns);
	add_amount(&sum->code_ns, round->code_ns);
	sum->max_class_ns = MAX(sum->max_class_ns, round->class_ns);
	compare_batch(seen, round->loaders, round->class_ns);
	add_amount(&seen->pending_ns, round->class_ns);
	add_amount(&seen->pending_ns, round->code_ns);
	add_amount(&seen->pending_classes, round->classes);
	return sum;
}

/* The pause that held the pending rounds, if they fit into it. */
static void add_pause(struct rounds *seen, const struct finder_context *context,
		      const struct pause *pause)
{
	struct unloading *sum = &seen->finding.unloading;
	int64_t ns = seen->pending_ns, classes = seen->pending_classes;

	seen->pending_ns = seen->pending_classes = 0;
	if (ns > pause->total_ns)
		return;
	if (pause->total_ns > seen->longest.total_ns)
		seen->longest = *pause;
	add_amount(&sum->pauses, 1);
	add_amount(&sum->pause_ns, pause->total_ns);
	add_amount(&sum->other_ns, pause->total_ns - ns);
	if (classes < MIN_CLASSES || ns < MIN_NS || percent(ns, pause->total_ns) < MIN_PERCENT)
		return;
	seen->is_worth_reporting = true;
	claim_in_pause(context, PROBLEM_CLASS_UNLOADING, pause, ns);
}

static void note_traced_round(void *state, const struct finder_context *context,
			      const struct event *event, const struct pause *pause)
{
	const struct event_unloaded *unloaded = &event->unloaded;

	if (event->type != EVENT_UNLOADED || unloaded->classes <= 0)
		return;

	struct round round = {pause->begin_ns, unloaded->loaders, unloaded->classes,
			      MAX(unloaded->unlink_ns, 0) + MAX(unloaded->purge_ns, 0),
			      MAX(unloaded->code_ns, 0)};

	if (round.class_ns + round.code_ns > pause->total_ns)
		return;
	add_amount(&add_round(state, context, &round)->purge_ns, MAX(unloaded->purge_ns, 0));
	add_pause(state, context, pause);
}

static void note_logged_round(void *state, const struct finder_context *context,
			      const struct event *event)
{
	const struct event_log_unloading *logged = &event->log_unloading;
	struct rounds *seen = state;

	if (event->type != EVENT_LOG_UNLOADING || logged->total_ns < 0)
		return;

	struct round round = {context->now_ns - logged->total_ns, logged->loaders, logged->classes,
			      logged->total_ns, NS_UNKNOWN};
	struct unloading *sum = add_round(seen, context, &round);

	add_amount(&sum->quiesce_ns, logged->quiesce_ns);
	add_amount(&sum->setup_ns, logged->setup_ns);
	add_amount(&sum->scan_ns, logged->scan_ns);
	add_amount(&sum->post_ns, logged->post_ns);
	sum->candidates = MAX(sum->candidates, logged->candidates);
	/* Whoever reads such a log has no other way to see these figures. */
	seen->is_worth_reporting = true;
}

static void note_episode(void *state, const struct finder_context *context,
			 const struct episode *episode)
{
	struct rounds *seen = state;

	if (episode->gc)
		heap_observe(&seen->heap, episode->gc);
	if (seen->pending_ns && episode->kind == KIND_OF_PAUSES) {
		struct pause pause = pause_of(episode);

		add_pause(state, context, &pause);
	}
}

static void report(void *state, const struct finder_context *context, bool last)
{
	struct rounds *seen = state;
	struct unloading *sum = &seen->finding.unloading;

	if (seen->pending_ns && !last)
		return;
	if (seen->is_worth_reporting) {
		if (sum->pauses > 0) {
			sum->operation = name_or_null(seen->longest.operation);
			sum->max_pause_ns = seen->longest.total_ns;
		}
		if (sum->loaders > 0) {
			sum->per_loader_ns = sum->class_ns / sum->loaders;
			sum->few = seen->few;
			sum->many = seen->many;
			sum->cost_grows = cost_grows(&seen->few, &seen->many);
		}
		sum->heap_is_full = seen->heap.fullness != HEAP_HAS_ROOM;
		sink_call(context->sink, finding, &seen->finding);
	}
	seen->has_begun = seen->is_worth_reporting = false;
}

const struct finder class_unloading = {
	.state_size = sizeof(struct rounds),
	.event = note_logged_round,
	.event_in_pause = note_traced_round,
	.episode = note_episode,
	.report = report,
};
