#include <string.h>

#include "base/diag.h"
#include "cli/session.h"
#include "views/exports/folded.h"
#include "views/exports/hlog.h"
#include "views/exports/trace_event.h"
#include "views/html/html.h"

static const struct format {
	const char *ending;
	struct sink *(*create)(FILE **out);
	void (*destroy)(struct sink *sink);
} formats[] = {
	{".html", html_view_new, html_view_free},
	{".json", trace_event_view_new, trace_event_view_free},
	{".folded", folded_view_new, folded_view_free},
	{".hlog", hlog_view_new, hlog_view_free},
};

static const struct format *find_format(const char *path)
{
	const char *ending = path ? strrchr(path, '.') : NULL;

	for (size_t i = 0; ending && i < ARRAY_SIZE(formats); i++)
		if (strcasecmp(ending, formats[i].ending) == 0)
			return &formats[i];
	return NULL;
}

int command_report(const struct options *options)
{
	const struct format *format = find_format(options->output);
	FILE *out = NULL;

	if (!format) {
		diag_error("report needs -o FILE, ending in .html, .json (Trace Event), .folded "
			   "or .hlog");
		return EXIT_USAGE;
	}

	struct sink *view = format->create(&out);
	int status = session_run(options, view, &out);

	format->destroy(view);
	return status;
}
