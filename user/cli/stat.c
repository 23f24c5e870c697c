#include "cli/session.h"
#include "views/text/stat_view.h"

int command_stat(const struct options *options)
{
	struct printer view;

	stat_view_init(&view, options->json, options->top, options->ranking);
	return session_run(options, &view.sink, &view.out);
}
