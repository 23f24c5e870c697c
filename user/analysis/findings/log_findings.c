#include "analysis/findings/log_findings.h"

#include <inttypes.h>

static const struct {
	const char *label, *ns_figure, *count_figure, *text;
} activities[LINKING_ACTIVITIES] = {
	{"clinit", "clinit_ns", "clinit_count", "running static initialisers"},
	{"link methods", "link_methods_ns", "link_methods_count", "linking methods"},
	{"method adapters", "method_adapters_ns", "method_adapters_count", "making adapters"},
	{"invokedynamic", "invokedynamic_ns", "invokedynamic_count", "resolving invokedynamic"},
	{"invokehandle", "invokehandle_ns", "invokehandle_count", "resolving invokehandle"},
	{"CP_MethodHandle", "method_handle_ns", "method_handle_count", "resolving method handles"},
	{"CP_MethodType", "method_type_ns", "method_type_count", "resolving method types"},
};

/* A sum that no round has added to stays unknown. */
static void add_known(int64_t *sum, int64_t amount)
{
	if (amount >= 0)
		*sum = add_saturating(MAX(*sum, 0), amount);
}

static void add_round(struct log_findings *findings, const struct event_log_unloading *round,
		      int64_t end_ns)
{
	struct event_log_unloading *sum = &findings->unloaded;

	if (round->total_ns < 0)
		return;
	findings->longest_round_ns = MAX(findings->longest_round_ns, round->total_ns);
	add_amount(&findings->pending_ns, round->total_ns);
	loader_costs_add(&findings->costs, round->loaders, round->total_ns);
	if (!findings->rounds++) {
		findings->first_round_ns = end_ns - round->total_ns;
		*sum = *round;
		return;
	}
	add_known(&sum->total_ns, round->total_ns);
	add_known(&sum->quiesce_ns, round->quiesce_ns);
	add_known(&sum->setup_ns, round->setup_ns);
	add_known(&sum->scan_ns, round->scan_ns);
	add_known(&sum->post_ns, round->post_ns);
	add_known(&sum->loaders, round->loaders);
	add_known(&sum->classes, round->classes);
	sum->candidates = MAX(sum->candidates, round->candidates);
}

static void add_pause(struct log_findings *findings, int64_t total_ns)
{
	if (total_ns >= findings->pending_ns) {
		findings->pauses++;
		findings->max_pause_ns = MAX(findings->max_pause_ns, total_ns);
		add_amount(&findings->pause_ns, total_ns);
		add_amount(&findings->in_pause_ns, findings->pending_ns);
	}
	findings->pending_ns = 0;
}

/* The block is printed at start-up and again at exit, with totals. */
static void set_linking(struct log_findings *findings, const struct event_log_linking *row)
{
	for (size_t i = 0; i < LINKING_ACTIVITIES; i++) {
		if (!same_text(row->activity, activities[i].label) || row->ns < 0 || row->count < 0)
			continue;
		findings->linking[i].seen = true;
		findings->linking[i].ns = row->ns;
		findings->linking[i].count = row->count;
	}
}

void log_findings_add(struct log_findings *findings, const struct event *event, int64_t start_ns)
{
	if (event->type == EVENT_LOG_UNLOADING)
		add_round(findings, &event->log_unloading, event->time_ns - start_ns);
	else if (event->type == EVENT_LOG_LINKING)
		set_linking(findings, &event->log_linking);
	else
		add_pause(findings, event->logged.total_ns);
}

static void describe_phases(struct draft *draft, const struct event_log_unloading *sum)
{
	const struct {
		const char *figure, *name;
		int64_t ns;
	} phases[] = {
		{"quiesce_ns", "waiting for the JIT", sum->quiesce_ns},
		{"setup_ns", "setup", sum->setup_ns},
		{"scan_ns", "scan", sum->scan_ns},
		{"post_ns", "post", sum->post_ns},
	};
	const char *separator = ": ";

	for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
		if (phases[i].ns < 0)
			continue;
		text_addf(&draft->text, "%s%s %s", separator, DURATION(phases[i].ns),
			  phases[i].name);
		draft_number(draft, phases[i].figure, phases[i].ns);
		separator = ", ";
	}
	text_add(&draft->text, ".");
}

static void report_unloading(const struct log_findings *findings, const struct subject *subject)
{
	const struct event_log_unloading *sum = &findings->unloaded;
	struct draft draft = {0};

	text_addf(&draft.text, "Class unloading took %s in %" PRId64 " round%s",
		  DURATION(sum->total_ns), findings->rounds, PLURAL(findings->rounds));
	draft_number(&draft, "class_ns", sum->total_ns);
	draft_number(&draft, "max_class_ns", findings->longest_round_ns);
	draft_number(&draft, "rounds", findings->rounds);
	describe_phases(&draft, sum);
	if (findings->pauses) {
		text_addf(&draft.text, " That is %d%% of %" PRId64 " GC pause%s of %s.",
			  percent(findings->in_pause_ns, findings->pause_ns), findings->pauses,
			  PLURAL(findings->pauses), DURATION(findings->pause_ns));
		draft_number(&draft, "pauses", findings->pauses);
		draft_number(&draft, "pause_ns", findings->pause_ns);
		draft_number(&draft, "max_pause_ns", findings->max_pause_ns);
		draft_number(&draft, "other_ns", findings->pause_ns - findings->in_pause_ns);
	}
	if (sum->classes >= 0)
		text_addf(&draft.text, " It unloaded %" PRId64 " class%s.", sum->classes,
			  sum->classes == 1 ? "" : "es");
	draft_number(&draft, "classes", sum->classes);
	draft_number(&draft, "candidates", sum->candidates);
	if (sum->loaders > 0)
		draft_loaders(&draft, &findings->costs, sum->loaders, sum->total_ns);
	else
		draft_number(&draft, "loaders", sum->loaders);
	if (sum->loaders > 0 && findings->longest_round_ns >= ABNORMAL_DELAY_NS)
		draft_advise(&draft,
			     "Reuse class loaders and generated classes instead of defining "
			     "new ones. If the cost of each loader grows, update OpenJ9.");
	draft_report(&draft, subject, "class-unloading", findings->first_round_ns);
}

static void report_linking(const struct log_findings *findings, const struct subject *subject)
{
	struct draft draft = {0};

	for (size_t i = 0; i < LINKING_ACTIVITIES; i++) {
		if (!findings->linking[i].seen)
			continue;
		text_addf(&draft.text, "%s %s %s (%" PRId64 ")",
			  draft.text.length ? "," : "Since its start the JVM spent",
			  DURATION(findings->linking[i].ns), activities[i].text,
			  findings->linking[i].count);
		draft_number(&draft, activities[i].ns_figure, findings->linking[i].ns);
		draft_number(&draft, activities[i].count_figure, findings->linking[i].count);
	}
	if (!draft.text.length)
		return;
	text_add(&draft.text, ".");
	draft_report(&draft, subject, "class-loading", NS_UNKNOWN);
}

void log_findings_report(const struct log_findings *findings, const struct subject *subject)
{
	if (findings->rounds)
		report_unloading(findings, subject);
	report_linking(findings, subject);
}
