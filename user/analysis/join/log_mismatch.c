#include "analysis/join/log_mismatch.h"

#define KIND "log-mismatch"
#define SINGLE_FINDING_LIMIT 5

void log_mismatch_figures(struct log_tally *tally, const struct event_logged *line,
			  const struct episode *traced)
{
	struct finding finding = finding_blank(tally->jvm, KIND, FINDING_LOG_DIFFERENCE);

	if (++tally->differing > SINGLE_FINDING_LIMIT)
		return;
	tally->reported++;
	finding.begin_ns = MAX(traced->begin_ns, NS_UNKNOWN);
	finding.log_difference = (struct log_difference){
		.log = tally->path,
		.traced = {traced->operation, traced->total_ns, traced->reach_ns},
		.logged = {line->operation, line->total_ns, line->reach_ns},
	};
	sink_call(tally->sink, finding, &finding);
}

void log_mismatch_summary(struct log_tally *tally)
{
	struct finding finding = finding_blank(tally->jvm, KIND, FINDING_LOG_AGREEMENT);
	int64_t absent = tally->joined ? tally->not_logged : tally->traced - tally->differing;
	int64_t not_logged = MAX(absent - tally->not_logged_excused, 0);
	int64_t not_traced = MAX(tally->not_traced - tally->not_traced_excused, 0);
	int64_t disagreements = tally->differing + not_logged + not_traced;

	if (disagreements <= tally->reported)
		return;
	tally->reported = disagreements;
	finding.log_agreement = (struct log_agreement){
		.log = tally->path,
		.has_lines = tally->lines > 0,
		.traced = tally->traced,
		.joined = tally->joined,
		.differing = tally->differing,
		.not_logged = not_logged,
		.not_traced = not_traced,
	};
	sink_call(tally->sink, finding, &finding);
}
