#include "views/json/origin.h"

#include <time.h>

#include "views/json/json_writer.h"

#define LINE_END "}\n"

void json_names(struct text *out, struct process_names names)
{
	json_string(out, "namespace", names.namespace);
	json_string(out, "pod_name", names.pod_name);
	json_string(out, "container_name", names.container_name);
	json_string(out, "unit", names.unit);
}

void json_time(struct text *out, const char *key, int64_t wall_ns)
{
	/* In a storm, thousands of records share their second. */
	static char text[] = "YYYY-MM-DDTHH:MM:SS.UUUUUUZ";
	static time_t formatted = -1;
	time_t seconds = wall_ns / NS_PER_S;
	char *digit = strchr(text, 'Z');
	struct tm date;

	if (wall_ns < 0)
		return;
	if (seconds != formatted) {
		text[strftime(text, sizeof(text), "%FT%T", gmtime_r(&seconds, &date))] = '.';
		formatted = seconds;
	}
	for (int64_t us = wall_ns % NS_PER_S / NS_PER_US; *--digit != '.'; us /= 10)
		*digit = (char)('0' + us % 10);
	json_string(out, key, text);
}

void json_add_origin(struct text *out, const struct jvm_info *jvm, int64_t wall_ns)
{
	out->length -= strlen(LINE_END);
	json_time(out, "time", wall_ns);
	if (jvm) {
		json_string(out, "main", jvm->main);
		json_names(out, jvm_info_names(jvm));
	}
	json_close_line(out);
}

void json_add_fold(struct text *out, int64_t count, int64_t span_ns)
{
	if (count < 2)
		return;
	out->length -= strlen(LINE_END);
	json_int(out, "repeats", count);
	json_int(out, "repeats_ns", span_ns);
	json_close_line(out);
}
