/* A class redefinition threw compiled code away, and the JVM runs slowly until it is compiled
 * again. */
#include <inttypes.h>

#include "analysis/findings/finder.h"

#define MIN_METHODS 200
/* Redefinitions and compilations this soon after the first belong to it. */
#define AFTERMATH_NS (60 * NS_PER_S)
#define AFTERMATH_MIN_NS (5 * NS_PER_S)

struct deoptimization {
	int64_t begin_ns, pauses, pause_ns;
	int64_t methods;
	bool all;

	struct event_compiled before, after;
	int64_t after_ns; /* when `after` was read */
};

static void add_recompilation(struct draft *draft, const struct deoptimization *seen)
{
	int64_t methods = seen->after.methods - seen->before.methods;
	int64_t ns = seen->after.ns - seen->before.ns;
	int64_t window_ns = seen->after_ns - seen->begin_ns;

	if (seen->before.methods < 0 || seen->before.ns < 0 || methods < 0 || ns < 0 ||
	    window_ns <= 0)
		return;
	text_addf(&draft->text,
		  " In the next %s the JIT compiled %" PRId64 " method%s, in %s of compiler time.",
		  DURATION(window_ns), methods, PLURAL(methods), DURATION(ns));
	draft_number(draft, "recompiled", methods);
	draft_number(draft, "recompile_ns", ns);
	draft_number(draft, "recompile_window_ns", window_ns);
}

static void advise(struct draft *draft, const struct deoptimization *seen,
		   const struct jvm_info *jvm)
{
	int64_t recorded;

	if (!seen->all) {
		draft_advise(
			draft,
			"Have the agent instrument fewer classes, or load it at start-up, before any code is compiled.");
		return;
	}
	draft_advise(
		draft,
		"Start JFR or the agent with the JVM (-XX:StartFlightRecording, -javaagent), not once it is warm.");
	if (!jvm_info_flag(jvm, "AlwaysRecordEvolDependencies", &recorded))
		draft_advise(
			draft,
			"A JDK with the fix for JDK-8324241, such as 25, discards only dependent code.");
	else if (!recorded)
		draft_advise(draft, "Or drop -XX:-AlwaysRecordEvolDependencies.");
	draft_advise(draft, "This process will not discard it all again.");
}

static void report(void *state, const struct subject *subject, bool last)
{
	struct deoptimization *seen = state;
	struct draft draft = {0};

	if (!last && subject->now_ns - seen->begin_ns < AFTERMATH_MIN_NS)
		return;
	if (seen->methods >= MIN_METHODS || (seen->all && seen->methods)) {
		text_addf(&draft.text,
			  "Redefining classes, as JFR and agents do, discarded %s: %" PRId64
			  " method%s, in %" PRId64 " pause%s of %s%s.",
			  seen->all ? "all compiled code"
				    : "the compiled code that depends on them",
			  seen->methods, PLURAL(seen->methods), seen->pauses, PLURAL(seen->pauses),
			  DURATION(seen->pause_ns), seen->pauses > 1 ? " in all" : "");
		draft_text(&draft, "scope", seen->all ? "all" : "dependents");
		draft_number(&draft, "methods", seen->methods);
		draft_number(&draft, "pauses", seen->pauses);
		draft_number(&draft, "pause_ns", seen->pause_ns);
		add_recompilation(&draft, seen);
		advise(&draft, seen, subject->jvm);
		draft_report(&draft, subject, "mass-deoptimization", seen->begin_ns);
	}
	*seen = (struct deoptimization){.after = seen->after, .after_ns = seen->after_ns};
}

static void note_invalidation(void *state, const struct subject *subject, const struct event *event,
			      const struct pause *pause)
{
	struct deoptimization *seen = state;

	if (event->type != EVENT_INVALIDATED || strcmp(pause->operation, "RedefineClasses") != 0)
		return;
	if (pause->begin_ns - seen->begin_ns > AFTERMATH_NS)
		report(seen, subject, true);
	if (!seen->pauses++) {
		seen->begin_ns = pause->begin_ns;
		seen->before = event->invalidated.before;
	}
	add_amount(&seen->pause_ns, pause->total_ns);
	add_amount(&seen->methods, event->invalidated.methods);
	seen->all |= !event->invalidated.dependencies_known;
}

static void note_compilation(void *state, const struct subject *subject, const struct event *event)
{
	struct deoptimization *seen = state;

	if (event->type != EVENT_COMPILED ||
	    (seen->pauses && subject->now_ns - seen->begin_ns > AFTERMATH_NS))
		return;
	seen->after = event->compiled;
	seen->after_ns = subject->now_ns;
}

const struct finder mass_deoptimization = {
	.state_size = sizeof(struct deoptimization),
	.event = note_compilation,
	.event_in_pause = note_invalidation,
	.report = report,
};
