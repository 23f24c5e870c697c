#include "analysis/join/log_mismatch.h"

#include <inttypes.h>

#define SINGLE_FINDING_LIMIT 5

static void describe(struct text *text, const char *operation, int64_t total_ns, int64_t reach_ns)
{
	text_addf(text, "%s of %" PRId64 " ns", operation ? operation : "a safepoint", total_ns);
	if (reach_ns != NS_UNKNOWN)
		text_addf(text, ", reached in %" PRId64 " ns", reach_ns);
}

void log_mismatch_figures(struct log_tally *tally, const struct event_logged *line,
			  const struct episode *traced)
{
	struct draft draft = {0};

	if (++tally->differing > SINGLE_FINDING_LIMIT)
		return;
	tally->reported++;
	text_add(&draft.text, "The probes saw ");
	describe(&draft.text, traced->operation, traced->total_ns, traced->reach_ns);
	text_addf(&draft.text, "; for that moment %s has ", tally->path);
	describe(&draft.text, line->operation, line->total_ns, line->reach_ns);
	text_add(&draft.text, ".");
	draft_text(&draft, "log", tally->path);
	draft_text(&draft, "operation", traced->operation);
	draft_number(&draft, "total_ns", traced->total_ns);
	draft_number(&draft, "reach_ns", traced->reach_ns);
	draft_text(&draft, "logged_operation", line->operation);
	draft_number(&draft, "logged_total_ns", line->total_ns);
	draft_number(&draft, "logged_reach_ns", line->reach_ns);
	draft_report(&draft, &tally->subject, "log-mismatch", traced->begin_ns);
}

void log_mismatch_summary(struct log_tally *tally)
{
	int64_t absent = tally->joined ? tally->not_logged : tally->traced - tally->differing;
	int64_t not_logged = MAX(absent - tally->not_logged_excused, 0);
	int64_t not_traced = MAX(tally->not_traced - tally->not_traced_excused, 0);
	int64_t disagreements = tally->differing + not_logged + not_traced;
	struct draft draft = {0};

	if (disagreements <= tally->reported)
		return;
	tally->reported = disagreements;
	text_addf(&draft.text, "%s agrees with %" PRId64 " of %" PRId64 " traced safepoint%s.",
		  tally->path, tally->joined, tally->traced, PLURAL(tally->traced));
	if (tally->differing)
		text_addf(&draft.text, " It has other figures for %" PRId64 ".", tally->differing);
	if (not_logged)
		text_addf(&draft.text, " It has no line for %" PRId64 ".", not_logged);
	if (not_traced)
		text_addf(&draft.text, " It has %" PRId64 " that the probes did not see.",
			  not_traced);
	if (!tally->joined)
		draft_advise(&draft, tally->lines
					     ? "Check that it is the log of this run of this JVM."
					     : "Check that the JVM logs its safepoints there, and "
					       "that nothing buffers them on the way.");
	draft_text(&draft, "log", tally->path);
	draft_number(&draft, "safepoints", tally->traced);
	draft_number(&draft, "joined", tally->joined);
	draft_number(&draft, "differing", tally->differing);
	draft_number(&draft, "not_logged", not_logged);
	draft_number(&draft, "not_traced", not_traced);
	draft_report(&draft, &tally->subject, "log-mismatch", NS_UNKNOWN);
}
