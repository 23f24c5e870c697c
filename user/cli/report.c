#include <string.h>

#include "base/diag.h"
#include "cli/session.h"
#include "views/exports/folded.h"
#include "views/exports/hlog.h"
#include "views/exports/trace_event.h"
#include "views/html/html.h"

static const struct format {
	const char *name; /* also the ending of its files */
	struct sink *(*create)(FILE **out);
	void (*destroy)(struct sink *sink);
} formats[] = {
	{"html", html_view_new, html_view_free},
	{"json", trace_event_view_new, trace_event_view_free},
	{"folded", folded_view_new, folded_view_free},
	{"hlog", hlog_view_new, hlog_view_free},
};

static const struct format *find_format(const struct options *options)
{
	const char *dot = options->output ? strrchr(options->output, '.') : NULL;
	const char *name = options->format ?: dot ? dot + 1 : "";

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

int command_report(const struct options *options)
{
	const struct format *format = find_format(options);
	FILE *out = NULL;

	if (!format && options->format) {
		diag_error("--format takes html, json (Trace Event), folded or hlog, not '%s'",
			   options->format);
		return EXIT_USAGE;
	}
	if (!format || !options->output) {
		diag_error("report needs -o FILE, ending in .html, .json (Trace Event), .folded "
			   "or .hlog; or --format FORMAT -o - for stdout");
		return EXIT_USAGE;
	}

	struct sink *view = format->create(&out);
	int status = session_run(options, view, &out);

	format->destroy(view);
	return status;
}
