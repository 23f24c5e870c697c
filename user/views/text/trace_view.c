#include "views/text/trace_view.h"

#include <inttypes.h>

#include "views/json/json.h"
#include "views/text/text.h"

static void on_safepoint(struct sink *sink, const struct episode *safepoint)
{
	struct printer *printer = printer_of(sink);
	struct trace_view *view = container_of(printer, struct trace_view, printer);

	/* A slow request counts too, although it lies outside the total. */
	int64_t ns = MAX(MAX(safepoint->total_ns, safepoint->open_ns), MAX(safepoint->delay_ns, 0));

	if (ns < view->min_ns && !safepoint->stuck)
		return;
	if (printer->json) {
		json_safepoint(&printer->pending, safepoint);
	} else if (safepoint->stuck) {
		text_safepoint_block(&printer->pending, safepoint, true, printer->colour);
	} else {
		if (safepoint->has_begin) {
			printer_add_time(printer, safepoint->begin_ns, false);
			text_add(&printer->pending, "  ");
		}
		text_safepoint_line(&printer->pending, safepoint, printer->colour);
	}
	printer_write(printer);
}

static void on_finding(struct sink *sink, const struct finding *finding)
{
	struct printer *printer = printer_of(sink);

	if (printer->json)
		json_finding(&printer->pending, finding);
	else
		text_finding(&printer->pending, finding, printer->colour);
	printer_write(printer);
}

static int on_end(struct sink *sink, const struct summary *summary)
{
	struct printer *printer = printer_of(sink);

	/* Zeros would read as good news of a JVM that is stuck. */
	if (!printer->json && (summary->safepoints || !summary->incomplete))
		text_addf(&printer->pending,
			  "%" PRId64 " safepoint%s, %" PRId64 " %s, %s stopped in all.\n",
			  summary->safepoints, PLURAL(summary->safepoints), summary->abnormal,
			  printer->start.live ? "slow" : "of 2 ms or more",
			  DURATION(summary->total.sum_ns));
	printer_finish(printer, summary);
	return 0;
}

void trace_view_init(struct trace_view *view, bool json, int64_t min_ns)
{
	*view = (struct trace_view){
		.printer.sink = {.wishes.endless = true,
				 .safepoint = on_safepoint,
				 .finding = on_finding,
				 .end = on_end},
		.min_ns = min_ns,
	};
	printer_init(&view->printer, json);
}
