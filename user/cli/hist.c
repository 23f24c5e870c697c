#include "cli/session.h"
#include "views/text/hist_view.h"

int command_hist(const struct options *options)
{
	struct hist_view view;

	hist_view_init(&view, options->json, options->metric, options->tid, options->interval_ns);
	return session_run(options, &view.printer.sink, &view.printer.out);
}
