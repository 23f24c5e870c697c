#include "cli/session.h"
#include "views/text/trace_view.h"

int command_trace(const struct options *options)
{
	struct trace_view view;

	trace_view_init(&view, options->json, options->min_ns);
	return session_run(options, &view.printer.sink, &view.printer.out);
}
