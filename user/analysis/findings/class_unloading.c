/* GC pauses that go into unloading classes, and the compiled code that dies with them. */
#include <inttypes.h>

#include "analysis/findings/loader_costs.h"

/* One pause must reach all three. */
#define MIN_CLASSES 100
#define MIN_NS (2 * NS_PER_MS)
#define MIN_PERCENT 10

struct unloading {
	/* Of every pause that unloaded a class. */
	struct {
		int64_t begin_ns, pauses, pause_ns;
		int64_t loaders, classes;
		int64_t class_ns, purge_ns, code_ns;
		struct pause longest;
		bool significant;
	} sum;
	struct loader_costs costs; /* in the whole trace */
};

static void note_unloading(void *state, const struct subject *subject UNUSED,
			   const struct event *event, const struct pause *pause)
{
	const struct event_unloaded *unloaded = &event->unloaded;
	struct unloading *seen = state;
	int64_t class_ns, ns;

	if (event->type != EVENT_UNLOADED || unloaded->classes <= 0)
		return;
	class_ns = MAX(unloaded->unlink_ns, 0) + MAX(unloaded->purge_ns, 0);
	ns = class_ns + MAX(unloaded->code_ns, 0);
	if (ns > pause->total_ns)
		return;
	if (!seen->sum.pauses++)
		seen->sum.begin_ns = pause->begin_ns;
	if (pause->total_ns > seen->sum.longest.total_ns)
		seen->sum.longest = *pause;
	add_amount(&seen->sum.pause_ns, pause->total_ns);
	add_amount(&seen->sum.loaders, unloaded->loaders);
	add_amount(&seen->sum.classes, unloaded->classes);
	add_amount(&seen->sum.class_ns, class_ns);
	add_amount(&seen->sum.purge_ns, unloaded->purge_ns);
	add_amount(&seen->sum.code_ns, unloaded->code_ns);
	seen->sum.significant |= unloaded->classes >= MIN_CLASSES && ns >= MIN_NS &&
				 percent(ns, pause->total_ns) >= MIN_PERCENT;
	loader_costs_add(&seen->costs, unloaded->loaders, class_ns);
}

static void advise(struct draft *draft, const struct jvm_info *jvm)
{
	int64_t value;

	draft_advise(
		draft,
		"Reuse class loaders and generated classes (scripts, templates, proxies, hidden classes) instead of defining new ones.");
	if (jvm_info_flag_is_set(jvm, "UseG1GC") &&
	    jvm_info_flag(jvm, "ClassUnloadingWithConcurrentMark", &value) && !value)
		draft_advise(
			draft,
			"Drop -XX:-ClassUnloadingWithConcurrentMark, which leaves them all to a full GC.");
	if (jvm->feature >= 15 && jvm_info_flag(jvm, "UseZGC", &value) && !value)
		draft_advise(
			draft,
			"ZGC unloads classes outside its pauses: -XX:+UseZGC, in place of any other collector's flag.");
}

static void report(void *state, const struct subject *subject, bool last UNUSED)
{
	struct unloading *seen = state;
	int64_t other_ns = seen->sum.pause_ns - seen->sum.class_ns - seen->sum.code_ns;
	struct draft draft = {0};

	if (seen->sum.significant) {
		text_addf(&draft.text,
			  "%" PRId64 " GC pause%s of %s%s unloaded %" PRId64 " classes: ",
			  seen->sum.pauses, PLURAL(seen->sum.pauses), DURATION(seen->sum.pause_ns),
			  seen->sum.pauses > 1 ? " in all" : "", seen->sum.classes);
		text_addf(&draft.text,
			  "%s for the classes, %s for compiled code, %s for the rest of the GC.",
			  DURATION(seen->sum.class_ns), DURATION(seen->sum.code_ns),
			  DURATION(other_ns));
		draft_text(&draft, "operation", seen->sum.longest.operation);
		draft_number(&draft, "pauses", seen->sum.pauses);
		draft_number(&draft, "pause_ns", seen->sum.pause_ns);
		draft_number(&draft, "max_pause_ns", seen->sum.longest.total_ns);
		draft_number(&draft, "class_ns", seen->sum.class_ns);
		draft_number(&draft, "purge_ns", seen->sum.purge_ns);
		draft_number(&draft, "code_ns", seen->sum.code_ns);
		draft_number(&draft, "other_ns", other_ns);
		draft_number(&draft, "classes", seen->sum.classes);
		draft_loaders(&draft, &seen->costs, seen->sum.loaders, seen->sum.class_ns);
		advise(&draft, subject->jvm);
		draft_report(&draft, subject, "class-unloading", seen->sum.begin_ns);
	}
	memset(&seen->sum, 0, sizeof(seen->sum));
}

const struct finder class_unloading = {
	.state_size = sizeof(struct unloading),
	.event_in_pause = note_unloading,
	.report = report,
};
