#include "views/text/diff_view.h"

#include <stdio.h>

#include "views/text/text.h"
#include "views/words/names.h"

#define LABEL_WIDTH 24

enum unit {
	UNIT_SHARE,
	UNIT_TIME,
	UNIT_RATE,
};

static const char *const side_names[SIDE_COUNT] = {"before", "after"};

static void add_value(struct text *out, double value, enum unit unit)
{
	if (value < 0 || (!value && unit != UNIT_RATE))
		text_addf(out, "%11s", "-");
	else if (unit == UNIT_SHARE)
		text_addf(out, "%10.2f%%", 100 * value);
	else if (unit == UNIT_TIME)
		text_addf(out, "%11s", DURATION((int64_t)MIN(value, 0x1p62)));
	else
		text_addf(out, value < 100 ? "%11.3g" : "%11.0f", value);
}

/* With no line end. */
static void add_row(struct text *out, const char *label, const struct measure *measure,
		    enum unit unit)
{
	static const char *const changes[][2] = {
		[CHANGE_NOISE] = {"within the noise", "within the noise"},
		[CHANGE_LOWER] = {"better", "fewer"},
		[CHANGE_HIGHER] = {"worse", "more"},
	};

	text_column(out, label, LABEL_WIDTH);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		add_value(out, measure->values[side], unit);
	if (measure->change != CHANGE_UNJUDGED)
		text_addf(out, "  %s", changes[measure->change][unit == UNIT_RATE]);
}

static void add_problem(struct text *out, const struct compared_problem *problem)
{
	const char *before = problem->subjects[BEFORE], *after = problem->subjects[AFTER];
	char label[LABEL_WIDTH + 1];

	snprintf(label, sizeof(label), "  %s", problems[problem->kind].name);
	add_row(out, label, &problem->share, UNIT_SHARE);
	if (before || after) {
		text_add(out, ": ");
		text_add_printable(out, before ?: after);
	}
	if (before && after && !same_text(before, after)) {
		text_add(out, ", then ");
		text_add_printable(out, after);
	}
	text_add(out, "\n");
}

static void add_kind(struct text *out, enum episode_kind kind, const struct compared_kind *compared)
{
	char label[LABEL_WIDTH + 1];

	if (!compared->per_second.values[BEFORE] && !compared->per_second.values[AFTER])
		return;
	snprintf(label, sizeof(label), "%s a second", kinds[kind].plural);
	add_row(out, label, &compared->per_second, UNIT_RATE);
	for (size_t i = 0; i < COMPARED_PERCENTILES; i++) {
		snprintf(label, sizeof(label), "  p%d", compared_percentiles[i]);
		text_add(out, "\n");
		add_row(out, label, &compared->percentile_ns[i], UNIT_TIME);
	}
	text_add(out, "\n");
}

static void add_headline(struct text *out, const struct comparison *comparison)
{
	const struct measure *lost = &comparison->lost_share;
	bool is_noise = lost->change == CHANGE_NOISE;

	text_add(out, is_noise			     ? "No clear change: the time lost went from "
		      : lost->change == CHANGE_LOWER ? "Better: the time lost fell from "
						     : "Worse: the time lost rose from ");
	words_share(out, lost->values[BEFORE]);
	text_add(out, " to ");
	words_share(out, lost->values[AFTER]);
	text_add(out, is_noise ? ", which is within the noise." : ".");
}

static void add_side(struct text *out, enum side side, const char *name,
		     const struct side_facts *facts)
{
	text_addf(out, "%-8s", side_names[side]);
	text_add_printable(out, name);
	text_addf(out, ", %s", DURATION(facts->duration_ns));
	if (facts->jvms > 1)
		text_addf(out, " of %zu JVMs together (-p picks some)", facts->jvms);
	if (facts->is_incomplete)
		text_add(out, "; not all was seen, so it may have lost more");
	text_add(out, "\n");
}

void text_comparison(struct text *out, const struct comparison *comparison,
		     const char *const names[SIDE_COUNT], bool colour)
{
	text_style(out, STYLE_STRONG, colour);
	add_headline(out, comparison);
	text_style(out, STYLE_PLAIN, colour);
	text_addf(out, "\n\n%*s%11s%11s\n", LABEL_WIDTH, "", side_names[BEFORE], side_names[AFTER]);
	add_row(out, "time lost", &comparison->lost_share, UNIT_SHARE);
	text_add(out, "\n");
	for (size_t i = 0; i < comparison->problem_count; i++)
		add_problem(out, &comparison->problems[i]);
	add_row(out, "longest wait", &comparison->longest_ns, UNIT_TIME);
	text_add(out, "\n");
	for (enum episode_kind kind = 0; kind < KIND_COUNT; kind++)
		add_kind(out, kind, &comparison->kinds[kind]);
	text_add(out, "\n");
	for (enum side side = 0; side < SIDE_COUNT; side++)
		add_side(out, side, names[side], &comparison->sides[side]);
	if (comparison->sides[BEFORE].from_log != comparison->sides[AFTER].from_log)
		text_add(
			out,
			"One is a log, which shows less than a trace does, and names fewer causes.\n");
}
