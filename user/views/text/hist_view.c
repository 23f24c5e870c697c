#include "views/text/hist_view.h"

#include <errno.h>
#include <inttypes.h>

#include "base/diag.h"
#include "views/doublings.h"
#include "views/json/json.h"
#include "views/text/diagnosis.h"
#include "views/text/text.h"
#include "views/text/warnings.h"
#include "views/words/names.h"

#define BAR_WIDTH 40
#define LOWEST_ROW 9 /* up to a microsecond */

static void add_bars(struct text *out, const struct histogram *histogram)
{
	struct doublings rows = doublings_of(histogram, LOWEST_ROW);
	int64_t tallest = 1;

	for (int row = rows.first; row <= rows.last; row++)
		tallest = MAX(tallest, rows.counts[row]);
	for (int row = rows.first; row <= rows.last; row++) {
		int stars = (int)howmany(rows.counts[row] * BAR_WIDTH, tallest);
		int64_t low = INT64_C(1) << row;

		text_addf(out, "%10s -> %-8s : %-8" PRId64 " |%.*s%*s|\n",
			  DURATION(row == LOWEST_ROW ? 0 : low), DURATION(add_saturating(low, low)),
			  rows.counts[row], stars, "****************************************",
			  BAR_WIDTH - stars, "");
	}
}

static void add_thread(struct printer *printer, const struct thread_summary *thread,
		       enum metric metric)
{
	const struct histogram *histogram = &thread->metrics[metric];
	struct text *out = &printer->pending;

	text_style(out, STYLE_STRONG, printer->colour);
	words_thread(out, thread->name, thread->tid);
	text_style(out, STYLE_PLAIN, printer->colour);
	text_addf(out, "  %s: count %" PRId64 ", p50 %s, p99 %s, max %s\n", metric_names[metric],
		  histogram->count, DURATION(histogram_percentile(histogram, 50)),
		  DURATION(histogram_percentile(histogram, 99)), DURATION(histogram->max_ns));
	if (metric == METRIC_ARRIVE && histogram->max_ns > thread->longest_awaited_ns)
		text_addf(out,
			  "  The VM waited for %" PRId64
			  " of these%s%s. For the rest it was safe already, as in native code.\n",
			  thread->awaited, thread->awaited ? ", at most " : "",
			  thread->awaited ? DURATION(thread->longest_awaited_ns) : "");
	add_bars(out, histogram);
	text_add(out, "\n");
}

static void print_threads(struct hist_view *view, const struct summary *summary, int64_t until_ns)
{
	struct printer *printer = &view->printer;
	enum metric metric = view->metric < 0 ? METRIC_ARRIVE : view->metric;
	bool needs_time = until_ns != NS_UNKNOWN && !printer->json;

	vec_each(listed, &summary->threads) {
		const struct thread_summary *thread = *listed;

		if ((view->tid && thread->tid != view->tid) ||
		    (!thread->metrics[metric].count && (view->metric >= 0 || !printer->json)))
			continue;
		if (needs_time) {
			printer_add_time(printer, until_ns);
			text_add(&printer->pending, "\n");
			needs_time = false;
		}
		if (printer->json)
			json_thread(&printer->pending, thread, view->metric, until_ns);
		else
			add_thread(printer, thread, metric);
		printer_write(printer);
		view->printed_any = true;
	}
}

static struct hist_view *view_of(struct sink *sink)
{
	return container_of(printer_of(sink), struct hist_view, printer);
}

static void on_interval(struct sink *sink, int64_t now_ns, const struct summary *so_far)
{
	print_threads(view_of(sink), so_far, now_ns);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct hist_view *view = view_of(sink);
	struct printer *printer = &view->printer;
	int64_t pauses = summary_pauses(summary)->count;
	const char *noun = kinds[KIND_OF_PAUSES].name;

	if (!printer->json) {
		text_diagnoses(&printer->pending, summary, printer->colour);
		text_add(&printer->pending, "\n");
	}
	print_threads(view, summary, sink->wishes.interval_ns ? summary->duration_ns : NS_UNKNOWN);
	if (!view->printed_any && !printer->start.live) {
		text_free(&printer->pending);
		return diag_fail(
			ENODATA, "this log has no %s times for %s: %s. %s",
			metric_names[MAX(view->metric, 0)],
			view->tid ? "that thread" : "single threads",
			view->metric == METRIC_RUNQUEUE
				? "only tracing the JVM live gives them"
				: "trace the JVM live, or log at trace level with the decorators uptimenanos,tid (arrive from JDK 11, resume and stopped from 26)",
			kinds[KIND_OF_PAUSES].log_advice);
	}
	if (!view->printed_any && !printer->json && !pauses)
		text_addf(&printer->pending, "No whole %s was seen.\n", noun);
	else if (!view->printed_any && !printer->json)
		text_addf(&printer->pending,
			  "%s had to stop in %" PRId64
			  " %s%s: parked threads and those in native code are safe as they are.\n",
			  view->tid ? "No thread of that TID" : "No thread", pauses, noun,
			  PLURAL(pauses));
	printer_finish(printer, summary);
	return 0;
}

void hist_view_init(struct hist_view *view, bool json, int metric, int32_t tid, int64_t interval_ns)
{
	*view = (struct hist_view){
		.printer.sink = {.wishes = {.threads = true, .interval_ns = interval_ns},
				 .episode = warn_if_stuck,
				 .interval = on_interval,
				 .end = on_end},
		.metric = metric,
		.tid = tid,
	};
	printer_init(&view->printer, json);
}
