#include <errno.h>

#include "analysis/analysis.h"
#include "analysis/compare.h"
#include "base/diag.h"
#include "cli/output.h"
#include "views/json/comparison.h"
#include "views/text/diff_view.h"
#include "views/text/printer.h"
#include "views/words/problems.h"

struct side_reader {
	struct event_sink input, *analysis;
	const char *path;
};

static void on_event(struct event_sink *input, const struct event *event)
{
	struct side_reader *reader = container_of(input, struct side_reader, input);

	if (event->type == EVENT_NOTE)
		diag_warn("%s: %s", reader->path, event->note.text);
	reader->analysis->event(reader->analysis, event);
}

static int read_side(const struct selection *selection, const char *path,
		     struct sampled_trace *trace)
{
	struct analysis *analysis = analysis_new(&trace->sink);
	struct side_reader reader = {{on_event}, analysis_input(analysis), path};
	int error = selection_read(selection, &reader.path, 1, NULL, &reader.input)
			    ?: analysis_finish(analysis);

	analysis_free(analysis);
	if (!error && trace->facts.duration_ns <= 0)
		return diag_fail(ENODATA, "%s has %s, so it gives no rates to compare", reader.path,
				 trace->facts.jvms ? "no timestamps" : "no JVM");
	return error;
}

/* A JVM has another PID after a restart, so each choice need name one on only one side. */
static int read_sides(const struct options *options, struct sampled_trace *traces)
{
	struct selection selection = options->selection;
	struct table matched = {0};
	int error = 0;

	selection.matched = &matched;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		error = error ?: read_side(&selection, options->files.items[side], &traces[side]);

	const char *wrong = error ? NULL : choice_unmatched(&selection.choices, &matched);

	table_free(&matched, NULL);
	return wrong ? choice_fail(wrong, "of either source", &(struct text){0}) : error;
}

static void print_comparison(const struct options *options, const struct sampled_trace *traces,
			     FILE *out)
{
	struct comparison comparison;
	struct text text = {0};

	compare_traces(traces, &comparison);
	if (options->json)
		json_comparison(&text, &comparison);
	else
		text_comparison(&text, &comparison, options->files.items, wants_colour(out));
	fputs(text_str(&text), out);
	text_free(&text);
}

int command_diff(const struct options *options)
{
	struct sampled_trace traces[SIDE_COUNT];
	struct output output;

	if (output_open(&output, options))
		return EXIT_FAILED;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sampled_trace_init(&traces[side], words_problem_subject);

	int error = read_sides(options, traces);

	if (!error)
		print_comparison(options, traces, output.file);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		sampled_trace_free(&traces[side]);
	return output_close(&output, !error) || error ? EXIT_FAILED : EXIT_DONE;
}
