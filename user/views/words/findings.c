#include "views/words/findings.h"

#include <inttypes.h>
#include <string.h>

#include "model/operation.h"
#include "views/words/findings_classes.h"

/* Fewer episodes of other operations are not worth a sentence. */
#define NOTABLE_OTHERS 50

static void describe_deoptimization(struct text *out, const struct finding *finding)
{
	const struct deoptimization *found = &finding->deoptimization;

	text_addf(out,
		  "Redefining classes, as JFR and agents do, discarded %s: %" PRId64
		  " method%s, in %" PRId64 " pause%s of %s%s.",
		  found->discarded_all ? "all compiled code"
				       : "the compiled code that depends on them",
		  found->methods, PLURAL(found->methods), found->pauses, PLURAL(found->pauses),
		  DURATION(found->pause_ns), found->pauses > 1 ? " in all" : "");
	if (found->recompiled >= 0)
		text_addf(out,
			  " In the next %s the JIT compiled %" PRId64
			  " method%s, in %s of compiler time.",
			  DURATION(found->recompile_window_ns), found->recompiled,
			  PLURAL(found->recompiled), DURATION(found->recompile_ns));
}

static void advise_on_deoptimization(struct text *out, const struct finding *finding)
{
	int64_t recorded;

	if (!finding->deoptimization.discarded_all) {
		text_add(
			out,
			"Have the agent instrument fewer classes, or load it at start-up, before any code is compiled.");
		return;
	}
	text_add(
		out,
		"Start JFR or the agent with the JVM (-XX:StartFlightRecording, -javaagent), not once it is warm.");
	if (!jvm_info_flag(finding->jvm, "AlwaysRecordEvolDependencies", &recorded))
		text_add(
			out,
			" A JDK with the fix for JDK-8324241, such as 25, discards only dependent code.");
	else if (!recorded)
		text_add(out, " Or drop -XX:-AlwaysRecordEvolDependencies.");
	text_add(out, " This process will not discard it all again.");
}

static const struct {
	const char *text, *advice;
} tier3_reasons[] = {
	[TIER3_UNKNOWN] =
		{"C2 has not compiled it yet",
		 "See whether C2 is behind, or keeps discarding it: -XX:+PrintCompilation shows both."},
	[TIER3_FLAG] =
		{"-XX:TieredStopAtLevel=3 keeps it there",
		 "Drop -XX:TieredStopAtLevel=3; to run without C2, use level 1, which has no counters."},
	[TIER3_CODE_CACHE_FULL] = {"the code cache is full", "Raise -XX:ReservedCodeCacheSize."},
	[TIER3_NOT_COMPILABLE] =
		{"C2 cannot or may not compile it",
		 "Drop the compiler directive that excludes it, or split the method."},
};

static void describe_tier3(struct text *out, const struct finding *finding)
{
	const struct tier3 *found = &finding->tier3;

	text_addf(out,
		  "%s takes %" PRId64 "%% of the JVM's CPU time in tier-3 code, on up to %" PRId64
		  " CPUs at once, which all write its profile counters; %s.",
		  found->hottest[0].name, found->hottest[0].cpu_percent, found->cpus,
		  tier3_reasons[found->reason].text);
	for (size_t i = 1; i < TIER3_LISTED && found->hottest[i].name; i++)
		text_addf(out, "%s %s (%" PRId64 "%%)", i == 1 ? " Likewise" : ",",
			  found->hottest[i].name, found->hottest[i].cpu_percent);
	if (found->methods > 1)
		text_addf(out, ": %" PRId64 "%% in %" PRId64 " methods.", found->cpu_percent,
			  found->methods);
}

static void advise_on_tier3(struct text *out, const struct finding *finding)
{
	text_add(out, tier3_reasons[finding->tier3.reason].advice);
	if (finding->tier3.reason == TIER3_UNKNOWN && finding->jvm->feature > 8)
		text_add(out, " jcmd PID Compiler.queue shows its backlog with no restart.");
}

static void describe_storm(struct text *out, const struct finding *finding)
{
	const struct storm *found = &finding->storm;
	const struct kind_info *kind = &kinds[found->kind];

	text_addf(out, "%" PRId64 " %s%s%s in %s (%" PRId64 " a second) ", found->count,
		  found->operation ?: "", found->operation ? " " : "", kind->plural,
		  DURATION(found->duration_ns), found->per_second);
	if (kind->stops_the_world)
		text_addf(out, "stopped the JVM for %s, %.0f%% of that time.",
			  DURATION(found->total_ns),
			  MIN(100.0 * (double)found->total_ns / (double)found->duration_ns, 100));
	else
		text_addf(out, "took %s in all.", DURATION(found->total_ns));
	if (found->thread)
		text_addf(out, " \"%s\" (tid %" PRId64 ") asked for %" PRId64 " of them.",
			  found->thread, found->tid, found->requested);
	if (found->others >= NOTABLE_OTHERS)
		text_addf(out, " %" PRId64 " others took %s more.", found->others,
			  DURATION(found->others_ns));
}

static void advise_on_storm(struct text *out, const struct finding *finding)
{
	const char *name = finding->storm.operation;
	const struct operation_info *operation = operation_info(name);

	if (!name)
		return;
	if (strstr(name, "Bias") &&
	    (!finding->jvm->flag_count || jvm_info_flag_is_set(finding->jvm, "UseBiasedLocking")))
		text_add(out, "Locks are being unbiased one by one: use -XX:-UseBiasedLocking.");
	else if (operation->advice)
		text_add(out, operation->advice);
	else if (!(operation->traits & OPERATION_IS_THE_VMS))
		text_add(out, "Find what asks for this operation, and make it ask less often.");
}

static void describe_pause(struct text *out, const struct pause_figures *pause)
{
	text_addf(out, "%s of %" PRId64 " ns", pause->operation ?: "a pause", pause->total_ns);
	if (pause->reach_ns != NS_UNKNOWN)
		text_addf(out, ", reached in %" PRId64 " ns", pause->reach_ns);
}

static void describe_log_difference(struct text *out, const struct finding *finding)
{
	text_add(out, "The probes saw ");
	describe_pause(out, &finding->log_difference.traced);
	text_addf(out, "; for that moment %s has ", finding->log_difference.log);
	describe_pause(out, &finding->log_difference.logged);
	text_add(out, ".");
}

static void describe_log_agreement(struct text *out, const struct finding *finding)
{
	const struct log_agreement *found = &finding->log_agreement;

	text_addf(out, "%s agrees with %" PRId64 " of %" PRId64 " traced pause%s.", found->log,
		  found->joined, found->traced, PLURAL(found->traced));
	if (found->differing)
		text_addf(out, " It has other figures for %" PRId64 ".", found->differing);
	if (found->not_logged)
		text_addf(out, " It has no line for %" PRId64 ".", found->not_logged);
	if (found->not_traced)
		text_addf(out, " It has %" PRId64 " that the probes did not see.",
			  found->not_traced);
}

static void advise_on_log_agreement(struct text *out, const struct finding *finding)
{
	if (finding->log_agreement.joined)
		return;
	if (finding->log_agreement.has_lines)
		text_add(out, "Check that it is the log of this run of this JVM.");
	else
		text_addf(
			out,
			"Check that the JVM logs its %s there, and that nothing buffers them on the way.",
			kinds[KIND_OF_PAUSES].plural);
}

static const struct {
	void (*describe)(struct text *out, const struct finding *finding);
	void (*advise)(struct text *out, const struct finding *finding); /* may be NULL */
} forms[FINDING_FORM_COUNT] = {
	[FINDING_DEOPTIMIZATION] = {describe_deoptimization, advise_on_deoptimization},
	[FINDING_UNLOADING] = {describe_unloading, advise_on_unloading},
	[FINDING_LOADING] = {describe_loading, advise_on_loading},
	[FINDING_TIER3] = {describe_tier3, advise_on_tier3},
	[FINDING_STORM] = {describe_storm, advise_on_storm},
	[FINDING_LOG_DIFFERENCE] = {describe_log_difference, NULL},
	[FINDING_LOG_AGREEMENT] = {describe_log_agreement, advise_on_log_agreement},
};

void words_finding(struct text *out, const struct finding *finding)
{
	forms[finding->form].describe(out, finding);
}

void words_finding_advice(struct text *out, const struct finding *finding)
{
	if (forms[finding->form].advise)
		forms[finding->form].advise(out, finding);
}
