#include "base/diag.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool diag_verbose;
static void (*_Atomic diversion)(const char *line, size_t size);

void diag_divert(void (*take)(const char *line, size_t size))
{
	diversion = take;
}

static void report(const char *prefix, const char *format, va_list args)
{
	void (*take)(const char *line, size_t size) = diversion;
	struct text line = {0};
	char message[2048];

	vsnprintf(message, sizeof(message), format, args);
	text_add(&line, prefix);
	text_add_printable(&line, message);
	text_add(&line, "\n");
	if (take)
		take(line.data, line.length);
	else
		fputs(line.data, stderr);
	text_free(&line);
}

#define DEFINE_LEVEL(name, prefix, enabled)   \
	void name(const char *format, ...)    \
	{                                     \
		va_list args;                 \
                                              \
		if (!(enabled))               \
			return;               \
		va_start(args, format);       \
		report(prefix, format, args); \
		va_end(args);                 \
	}

DEFINE_LEVEL(diag_error, "whystw: ", true)
DEFINE_LEVEL(diag_warn, "whystw: warning: ", true)
DEFINE_LEVEL(diag_info, "", true)
DEFINE_LEVEL(diag_debug, "whystw: ", diag_verbose)
