#include "cli/session.h"
#include "views/text/stat_view.h"

int command_stat(const struct options *options)
{
	struct stat_view view;

	stat_view_init(&view, options->json, options->top, options->ranking);
	return session_run(options, &view.printer.sink, &view.printer.out);
}
