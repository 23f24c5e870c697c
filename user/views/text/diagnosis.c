#include "views/text/diagnosis.h"

#include "views/text/text.h"
#include "views/words/diagnosis.h"
#include "views/words/problems.h"

#define SHOWN_PROBLEMS 5
#define SHOWN_DIAGNOSES 10
#define MAIN_WIDTH 24
#define NARROW_MAIN_WIDTH 16
#define WIDE_COLUMNS 110
#define INDENT "            "

static void add_problem(struct text *out, const struct diagnosis *diagnosis, size_t rank,
			bool colour)
{
	const struct problem *problem = &diagnosis->problems[rank];
	struct text words = {0};

	words_problem(&words, diagnosis, problem);
	text_addf(out, "%zu. %7s  ", rank + 1, DURATION(problem->ns ?: problem->longest_ns));
	text_add_printable(out, text_str(&words));
	text_add(out, "\n");
	text_clear(&words);
	words_problem_advice(&words, diagnosis, problem);
	text_advice(out, INDENT, text_str(&words), colour);
	text_free(&words);
}

void text_diagnosis(struct text *out, const struct diagnosis *diagnosis, bool colour)
{
	text_style(out, diagnosis->state == HEALTH_STUCK ? STYLE_ALARM : STYLE_STRONG, colour);
	words_health(out, diagnosis);
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, "\n");
	for (size_t rank = 0; rank < MIN(diagnosis->problem_count, SHOWN_PROBLEMS); rank++)
		add_problem(out, diagnosis, rank, colour);
	if (diagnosis->problem_count > SHOWN_PROBLEMS)
		text_addf(out, "and %zu smaller ones, which --json lists\n",
			  diagnosis->problem_count - SHOWN_PROBLEMS);
	words_caveats(out, diagnosis);
}

struct layout {
	int name_width;
	bool has_percentiles;
};

static void add_percentile(struct text *out, const struct histogram *pauses, double percent)
{
	text_addf(out, "%9s",
		  pauses->count ? DURATION(histogram_percentile(pauses, percent)) : "-");
}

static void add_row(struct text *out, const struct jvm_summary *jvm, struct layout layout)
{
	const struct diagnosis *diagnosis = &jvm->diagnosis;
	struct text cell = {0};

	text_addf(out, jvm->info->pid ? "%-8d" : "-       ", jvm->info->pid);
	text_cell(out, jvm->info->pod_name ?: jvm->info->main ?: "-", layout.name_width);
	if (diagnosis->duration_ns > 0)
		text_addf(&cell, "%.1f%%", 100 * diagnosis_lost_share(diagnosis));
	text_addf(out, " %-8s%7s%9s", health_names[diagnosis->state], cell.length ? cell.data : "-",
		  diagnosis->longest_ns ? DURATION(diagnosis->longest_ns) : "-");
	if (layout.has_percentiles) {
		add_percentile(out, &jvm->pauses, 50);
		add_percentile(out, &jvm->pauses, 99);
	}
	text_clear(&cell);
	if (diagnosis->problem_count)
		words_problem_subject(&cell, jvm->info, diagnosis->problems);
	text_add(out, "  ");
	text_add(out, diagnosis->problem_count ? problems[diagnosis->problems->kind].name : "-");
	text_add(out, cell.length ? ": " : "");
	text_add_printable(out, text_str(&cell));
	text_add(out, "\n");
	text_free(&cell);
}

void text_jvm_table(struct text *out, struct jvm_summary *const *jvms, size_t count, int columns,
		    bool colour)
{
	bool is_wide = columns >= WIDE_COLUMNS, has_pods = false;
	struct layout layout = {is_wide ? MAIN_WIDTH : NARROW_MAIN_WIDTH, is_wide};

	for (size_t i = 0; i < count; i++)
		has_pods |= jvms[i]->info->pod_name != NULL;
	text_style(out, STYLE_STRONG, colour);
	text_addf(out, "%-8s%-*s %-8s%7s%9s", "PID", layout.name_width,
		  has_pods ? "POD OR MAIN" : "MAIN", "STATE", "LOST", "LONGEST");
	if (layout.has_percentiles)
		text_addf(out, "%9s%9s", "P50", "P99");
	text_add(out, "  FIRST PROBLEM");
	text_style(out, STYLE_PLAIN, colour);
	text_add(out, "\n");
	for (size_t i = 0; i < count; i++)
		add_row(out, jvms[i], layout);
}

void text_diagnoses(struct text *out, const struct summary *summary, bool colour)
{
	struct jvm_summary *const *jvms = summary->jvms.items;
	size_t count = summary->jvms.count;

	if (!count)
		return text_add(out, "There was no JVM to trace.\n");
	if (count == 1)
		return text_diagnosis(out, &jvms[0]->diagnosis, colour);
	text_jvm_table(out, jvms, count, ANY_WIDTH, colour);
	for (size_t i = 0; i < MIN(count, SHOWN_DIAGNOSES); i++) {
		if (jvms[i]->diagnosis.state == HEALTH_GOOD) {
			/* What holds for one that is healthy holds for the rest. */
			words_caveats(out, &jvms[i]->diagnosis);
			break;
		}
		text_add(out, "\n");
		text_diagnosis(out, &jvms[i]->diagnosis, colour);
	}
}
