/* A class redefinition threw compiled code away, and the JVM is slow until the JIT catches up. */
#include <string.h>

#include "analysis/findings/finder.h"

#define MIN_METHODS 200
/* Redefinitions and compilations this soon after the first belong to it. */
#define AFTERMATH_NS (60 * NS_PER_S)
#define AFTERMATH_MIN_NS (5 * NS_PER_S)

struct redefinitions {
	int64_t begin_ns, pauses, pause_ns;
	int64_t methods;
	bool all;

	struct event_compiled before, after;
	int64_t after_ns; /* when `after` was read */
};

static bool is_mass(int64_t methods, bool all)
{
	return methods >= (all ? 1 : MIN_METHODS);
}

static void add_recompilation(struct deoptimization *found, const struct redefinitions *seen)
{
	int64_t methods = seen->after.methods - seen->before.methods;
	int64_t ns = seen->after.ns - seen->before.ns;
	int64_t window_ns = seen->after_ns - seen->begin_ns;

	if (seen->before.methods < 0 || seen->before.ns < 0 || methods < 0 || ns < 0 ||
	    window_ns <= 0)
		return;
	found->recompiled = methods;
	found->recompile_ns = ns;
	found->recompile_window_ns = window_ns;
}

static void report(void *state, const struct finder_context *context, bool last)
{
	struct redefinitions *seen = state;

	if (!last && context->now_ns - seen->begin_ns < AFTERMATH_MIN_NS)
		return;
	if (is_mass(seen->methods, seen->all)) {
		struct finding finding =
			finding_blank(context->jvm, problems[PROBLEM_MASS_DEOPTIMIZATION].name,
				      FINDING_DEOPTIMIZATION);

		finding.begin_ns = MAX(seen->begin_ns, NS_UNKNOWN);
		finding.deoptimization.discarded_all = seen->all;
		finding.deoptimization.methods = seen->methods;
		finding.deoptimization.pauses = seen->pauses;
		finding.deoptimization.pause_ns = seen->pause_ns;
		add_recompilation(&finding.deoptimization, seen);
		sink_call(context->sink, finding, &finding);
	}
	*seen = (struct redefinitions){.after = seen->after, .after_ns = seen->after_ns};
}

static void note_invalidation(void *state, const struct finder_context *context,
			      const struct event *event, const struct pause *pause)
{
	struct redefinitions *seen = state;

	if (event->type != EVENT_INVALIDATED || strcmp(pause->operation, "RedefineClasses") != 0)
		return;
	if (pause->begin_ns - seen->begin_ns > AFTERMATH_NS)
		report(seen, context, true);
	if (!seen->pauses++) {
		seen->begin_ns = pause->begin_ns;
		seen->before = event->invalidated.before;
	}
	add_amount(&seen->pause_ns, pause->total_ns);
	add_amount(&seen->methods, event->invalidated.methods);
	seen->all |= !event->invalidated.dependencies_known;
	if (is_mass(event->invalidated.methods, !event->invalidated.dependencies_known))
		claim_in_pause(context, PROBLEM_MASS_DEOPTIMIZATION, pause, pause->total_ns);
}

static void note_compilation(void *state, const struct finder_context *context,
			     const struct event *event)
{
	struct redefinitions *seen = state;

	if (event->type != EVENT_COMPILED ||
	    (seen->pauses && context->now_ns - seen->begin_ns > AFTERMATH_NS))
		return;
	seen->after = event->compiled;
	seen->after_ns = context->now_ns;
}

const struct finder mass_deoptimization = {
	.state_size = sizeof(struct redefinitions),
	.event = note_compilation,
	.event_in_pause = note_invalidation,
	.report = report,
};
