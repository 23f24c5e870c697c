#include "logs/live/outputs.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

static const char *after(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Cuts off the text up to a colon that is not quoted, and drops its quotes. */
static char *next_part(char **rest)
{
	char *part = *rest, *to = part, *from = part;

	for (bool quoted = false; *from && (quoted || *from != ':'); from++) {
		if (*from == '"')
			quoted = !quoted;
		else
			*to++ = *from;
	}
	*rest = *from ? from + 1 : from;
	*to = '\0';
	return part;
}

static int stream_of(const char *name)
{
	static const char *const names[][4] = {
		{"stdout", "#0", "/dev/stdout", "/proc/self/fd/1"},
		{"stderr", "#1", "/dev/stderr", "/proc/self/fd/2"},
	};
	const char *file = after(name, "file=");

	for (size_t stream = 0; stream < ARRAY_SIZE(names); stream++) {
		for (size_t i = file ? 2 : 0; i < ARRAY_SIZE(names[0]); i++) {
			if (!strcmp(file ? file : name, names[stream][i]))
				return STDOUT_FILENO + (int)stream;
		}
	}
	return *name ? 0 : STDOUT_FILENO;
}

static struct log_output *output_named(log_outputs *outputs, const char *name)
{
	int fd = stream_of(name);
	const char *file = after(name, "file=") ? after(name, "file=") : name;

	vec_each(output, outputs) {
		if (output->fd == fd && (fd || !strcmp(output->name, file)))
			return output;
	}

	struct log_output *added = vec_push(outputs);

	*added = (struct log_output){.fd = fd, .name = fd ? NULL : file};
	return added;
}

static enum log_level level_named(const char *name)
{
	if (!name || !strcasecmp(name, "info"))
		return LEVEL_INFO;
	if (!strcasecmp(name, "debug"))
		return LEVEL_DEBUG;
	return strcasecmp(name, "trace") ? LEVEL_OFF : LEVEL_TRACE;
}

/* Whether a selection takes in the messages that have only this tag. */
static bool selects(const char *selection, const char *tag)
{
	size_t length = strlen(tag);

	return !strcasecmp(selection, "all") ||
	       (!strncasecmp(selection, tag, length) &&
		(!selection[length] || !strcmp(selection + length, "*")));
}

/* -Xlog[:[TAGS[=LEVEL],...][:[OUTPUT][:...]]], where the last selection of a tag wins. */
static void parse_xlog(char *rest, log_outputs *outputs)
{
	char *selections = next_part(&rest);

	if (!strcmp(selections, "disable"))
		outputs->count = 0;
	if (!strcmp(selections, "disable") || !strcmp(selections, "async"))
		return;

	struct log_output *output = output_named(outputs, next_part(&rest));

	if (!*selections) {
		output->level = LEVEL_INFO;
		output->has_collections = true;
	}
	for (char *level; (level = strsep(&selections, ","));) {
		const char *tags = strsep(&level, "=");

		if (selects(tags, "safepoint"))
			output->level = level_named(level);
		if (selects(tags, "gc"))
			output->has_collections = level_named(level) > LEVEL_OFF;
	}
}

static void read_flag(const char *option, const char *name, bool *value)
{
	const char *flag = after(option, "-XX:");

	if (flag && (*flag == '+' || *flag == '-') && !strcmp(flag + 1, name))
		*value = *flag == '+';
}

void log_outputs_parse(const char *const *options, struct arena *arena, log_outputs *outputs)
{
	bool stopped_time = false, rotation = false, prints_gc = false;
	const char *gc_log = NULL;

	for (; options && *options; options++) {
		const char *rest = after(*options, "-Xlog");

		if (rest && (*rest == ':' || !*rest))
			parse_xlog((char *)arena_strdup(arena, rest + (*rest == ':')), outputs);
		else if (after(*options, "-Xloggc:"))
			gc_log = arena_printf(arena, "file=%s", after(*options, "-Xloggc:"));
		prints_gc |= after(*options, "-XX:+PrintGC") || after(*options, "-verbose:gc");
		read_flag(*options, "PrintGCApplicationStoppedTime", &stopped_time);
		read_flag(*options, "UseGCLogFileRotation", &rotation);
	}
	if (gc_log || prints_gc) {
		struct log_output *output = output_named(outputs, gc_log ? gc_log : "stdout");

		output->numbered = rotation;
		output->has_collections = true;
		output->level = MAX(output->level, stopped_time ? LEVEL_INFO : LEVEL_OFF);
	}
}

bool log_output_names(const struct log_output *output, const char *path)
{
	struct text pattern = {0};

	if (!output->name)
		return false;
	for (const char *at = basename(output->name); *at; at++) {
		if (after(at, "%p") || after(at, "%t") || after(at, "%hn")) {
			text_add(&pattern, at[1] == 'h' ? "?*" : "*[0-9]");
			at += at[1] == 'h' ? 2 : 1;
		} else {
			text_add(&pattern, "\\");
			text_add_bytes(&pattern, at, 1);
		}
	}

	bool matches = !fnmatch(text_str(&pattern), basename(path), 0);

	text_add(&pattern, ".[0-9]*");
	matches |= !fnmatch(text_str(&pattern), basename(path), 0);
	text_free(&pattern);
	return matches;
}
