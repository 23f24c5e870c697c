/*
 * Tier-3 code counts its calls and branches for the C2 compiler. CPUs that run one such method
 * together fight over the cache lines of those counters, for as long as it stays in that tier.
 */
#include <inttypes.h>

#include "analysis/findings/finder.h"

#define METHODS 16
#define NAME_BYTES 256
#define LISTED_METHODS 3

#define MIN_CONTENDED_SAMPLES 10
#define MIN_PERCENT 5
/* Warm-up passes through tier 3 too. Without a reason to be stuck, a method gets longer to leave.
 */
#define SETTLED_IN_TIER_NS (1 * NS_PER_S)
#define UNEXPLAINED_NS (30 * NS_PER_S)
/* A method that has not been seen for this long has left, and makes room. */
#define ABSENT_NS (5 * NS_PER_S)

enum reason {
	REASON_NONE,
	REASON_FLAG,
	REASON_CODE_CACHE,
	REASON_NOT_COMPILABLE,
};

static const struct {
	const char *name, *text, *advice;
} reasons[] = {
	[REASON_NONE] =
		{"unknown", "C2 has not compiled it yet",
		 "See whether C2 is behind, or keeps discarding it: -XX:+PrintCompilation shows both."},
	[REASON_FLAG] =
		{"flag", "-XX:TieredStopAtLevel=3 keeps it there",
		 "Drop -XX:TieredStopAtLevel=3; to run without C2, use level 1, which has no counters."},
	[REASON_CODE_CACHE] = {"code-cache-full", "the code cache is full",
			       "Raise -XX:ReservedCodeCacheSize."},
	[REASON_NOT_COMPILABLE] =
		{"not-c2-compilable", "C2 cannot or may not compile it",
		 "Drop the compiler directive that excludes it, or split the method."},
};

struct hot_method {
	char name[NAME_BYTES];
	int64_t first_ns, last_ns;
	/* Since the last report. */
	int64_t samples, contended, cpus;
	enum reason reason;
	bool stuck;
};

struct contention {
	struct hot_method methods[METHODS];
	int64_t samples;
};

/* The method's entry, or else the least useful one, emptied. NULL if all are worth more. */
static struct hot_method *entry_for(struct contention *seen, const struct tier3_method *sampled,
				    int64_t now_ns)
{
	struct hot_method *least = NULL;
	int64_t least_worth = sampled->samples;

	for (struct hot_method *method = seen->methods; method < seen->methods + METHODS;
	     method++) {
		bool absent = now_ns - method->last_ns > ABSENT_NS;
		int64_t worth = absent && !method->stuck ? 0 : method->samples;

		if (method->name[0] && !strncmp(method->name, sampled->name, NAME_BYTES - 1)) {
			if (absent)
				method->first_ns = now_ns;
			return method;
		}
		if (worth < least_worth || (least && !method->name[0])) {
			least = method;
			least_worth = worth;
		}
	}
	if (least) {
		*least = (struct hot_method){.first_ns = now_ns};
		copy_name(least->name, sizeof(least->name), sampled->name);
	}
	return least;
}

static enum reason reason_for(const struct tier3_method *sampled, const struct event_tiers *tiers,
			      const struct jvm_info *jvm)
{
	int64_t level;

	if (jvm_info_flag(jvm, "TieredStopAtLevel", &level) && level == 3)
		return REASON_FLAG;
	if (sampled->not_c2_compilable)
		return REASON_NOT_COMPILABLE;
	return tiers->code_cache_full ? REASON_CODE_CACHE : REASON_NONE;
}

static void note_samples(void *state, const struct subject *subject, const struct event *event)
{
	struct contention *seen = state;

	if (event->type != EVENT_TIERS)
		return;
	add_amount(&seen->samples, event->tiers.samples);
	for (size_t i = 0; i < event->tiers.method_count; i++) {
		const struct tier3_method *sampled = &event->tiers.methods[i];
		struct hot_method *method = entry_for(seen, sampled, subject->now_ns);
		enum reason reason = reason_for(sampled, &event->tiers, subject->jvm);

		if (!method)
			continue;
		method->last_ns = subject->now_ns;
		add_amount(&method->samples, sampled->samples);
		add_amount(&method->contended, sampled->contended);
		method->cpus = MAX(method->cpus, sampled->cpus);
		if (sampled->contended && method->last_ns - method->first_ns >=
						  (reason ? SETTLED_IN_TIER_NS : UNEXPLAINED_NS)) {
			method->stuck = true;
			method->reason = reason;
		}
	}
}

/* The hottest first. Returns how many. */
static size_t find_contended(const struct contention *seen, const struct hot_method **found)
{
	size_t count = 0;

	for (const struct hot_method *method = seen->methods; method < seen->methods + METHODS;
	     method++) {
		size_t at = count;

		if (!method->stuck || method->contended < MIN_CONTENDED_SAMPLES ||
		    percent(method->samples, seen->samples) < MIN_PERCENT)
			continue;
		for (count++; at && found[at - 1]->samples < method->samples; at--)
			found[at] = found[at - 1];
		found[at] = method;
	}
	return count;
}

static void write_finding(const struct contention *seen, const struct hot_method **found,
			  size_t count, const struct subject *subject)
{
	const struct hot_method *top = found[0];
	struct draft draft = {0};
	int64_t samples = 0;

	text_addf(&draft.text,
		  "%s takes %d%% of the JVM's CPU time in tier-3 code, on up to %" PRId64
		  " CPUs at once, which all write its profile counters; %s.",
		  top->name, percent(top->samples, seen->samples), top->cpus,
		  reasons[top->reason].text);
	for (size_t i = 0; i < count; i++) {
		add_amount(&samples, found[i]->samples);
		if (i && i <= LISTED_METHODS)
			text_addf(&draft.text, "%s %s (%d%%)", i == 1 ? " Likewise" : ",",
				  found[i]->name, percent(found[i]->samples, seen->samples));
	}
	if (count > 1)
		text_addf(&draft.text, ": %d%% in %zu methods.", percent(samples, seen->samples),
			  count);
	draft_text(&draft, "method", top->name);
	draft_text(&draft, "reason", reasons[top->reason].name);
	draft_number(&draft, "cpus", top->cpus);
	draft_number(&draft, "method_cpu_percent", percent(top->samples, seen->samples));
	draft_number(&draft, "methods", (int64_t)count);
	draft_number(&draft, "cpu_percent", percent(samples, seen->samples));
	draft_number(&draft, "samples", seen->samples);
	draft_advise(&draft, reasons[top->reason].advice);
	if (top->reason == REASON_NONE && subject->jvm->feature > 8)
		draft_advise(&draft, "jcmd PID Compiler.queue shows its backlog with no restart.");
	draft_report(&draft, subject, "tier3-contention", NS_UNKNOWN);
}

static void report(void *state, const struct subject *subject, bool last UNUSED)
{
	struct contention *seen = state;
	const struct hot_method *found[METHODS];
	size_t count = find_contended(seen, found);

	if (count)
		write_finding(seen, found, count, subject);
	seen->samples = 0;
	for (struct hot_method *method = seen->methods; method < seen->methods + METHODS;
	     method++) {
		method->samples = method->contended = method->cpus = 0;
		method->stuck = false;
	}
}

const struct finder tier3_contention = {
	.state_size = sizeof(struct contention),
	.event = note_samples,
	.report = report,
};
