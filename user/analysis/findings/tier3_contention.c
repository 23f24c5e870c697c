/*
 * Tier-3 code counts its calls and branches for the C2 compiler. CPUs that run one such method
 * together fight over the cache lines of those counters, for as long as it stays in that tier.
 */
#include <string.h>

#include "analysis/findings/finder.h"

#define METHODS 16
#define NAME_BYTES 256

#define MIN_CONTENDED_SAMPLES 10
#define MIN_PERCENT 5
/* Warm-up passes through tier 3 too. With no reason to be stuck, a method gets longer. */
#define EXPLAINED_NS (1 * NS_PER_S)
#define UNEXPLAINED_NS (30 * NS_PER_S)
/* A method that has not been seen for this long has left, and makes room. */
#define ABSENT_NS (5 * NS_PER_S)

struct hot_method {
	char name[NAME_BYTES];
	int64_t first_ns, last_ns;
	/* Since the last report. */
	int64_t samples, contended, cpus;
	enum tier3_reason reason;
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

static enum tier3_reason reason_for(const struct tier3_method *sampled,
				    const struct event_tiers *tiers, const struct jvm_info *jvm)
{
	int64_t level;

	if (jvm_info_flag(jvm, "TieredStopAtLevel", &level) && level == 3)
		return TIER3_FLAG;
	if (sampled->not_c2_compilable)
		return TIER3_NOT_COMPILABLE;
	return tiers->code_cache_full ? TIER3_CODE_CACHE_FULL : TIER3_UNKNOWN;
}

static void note_samples(void *state, const struct finder_context *context,
			 const struct event *event)
{
	struct contention *seen = state;

	if (event->type != EVENT_TIERS)
		return;
	add_amount(&seen->samples, event->tiers.samples);
	for (size_t i = 0; i < event->tiers.method_count; i++) {
		const struct tier3_method *sampled = &event->tiers.methods[i];
		struct hot_method *method = entry_for(seen, sampled, context->now_ns);
		enum tier3_reason reason = reason_for(sampled, &event->tiers, context->jvm);

		if (!method)
			continue;
		method->last_ns = context->now_ns;
		add_amount(&method->samples, sampled->samples);
		add_amount(&method->contended, sampled->contended);
		method->cpus = MAX(method->cpus, sampled->cpus);
		if (sampled->contended && method->last_ns - method->first_ns >=
						  (reason ? EXPLAINED_NS : UNEXPLAINED_NS)) {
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
			  size_t count, const struct finder_context *context)
{
	struct finding finding = finding_blank(context->jvm, "tier3-contention", FINDING_TIER3);
	struct tier3 *tier3 = &finding.tier3;
	int64_t samples = 0;

	for (size_t i = 0; i < count; i++) {
		add_amount(&samples, found[i]->samples);
		if (i >= TIER3_LISTED)
			continue;
		tier3->hottest[i].name = found[i]->name;
		tier3->hottest[i].cpu_percent = percent(found[i]->samples, seen->samples);
	}
	tier3->reason = found[0]->reason;
	tier3->cpus = found[0]->cpus;
	tier3->methods = (int64_t)count;
	tier3->cpu_percent = percent(samples, seen->samples);
	tier3->samples = seen->samples;
	sink_call(context->sink, finding, &finding);
}

static void report(void *state, const struct finder_context *context, bool last UNUSED)
{
	struct contention *seen = state;
	const struct hot_method *found[METHODS];
	size_t count = find_contended(seen, found);

	if (count)
		write_finding(seen, found, count, context);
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
