#include "views/prometheus/samples.h"

#include <stdio.h>

#define MAX_LABEL_BYTES 256

void metrics_add_label(struct text *out, const char *name, const char *value)
{
	struct text printable = {0};

	if (!value || !*value)
		return;
	text_addf(out, "%s%s=\"", out->length ? "," : "", name);
	text_add_printable(&printable, value);
	for (size_t i = 0; i < printable.length; i++) {
		char byte = printable.data[i];

		if (i >= MAX_LABEL_BYTES && (byte & 0xc0) != 0x80)
			break;
		if (byte == '"' || byte == '\\')
			text_add(out, "\\");
		text_add_bytes(out, &byte, 1);
	}
	text_add(out, "\"");
	text_free(&printable);
}

void begin_sample(const struct writer *to, const char *suffix, const char *label, const char *cause)
{
	text_add(to->out, to->name);
	text_add(to->out, suffix);
	text_add(to->out, "{");
	text_add(to->out, to->jvm->labels);
	if (cause) {
		text_add(to->out, ",cause=\"");
		text_add(to->out, cause);
		text_add(to->out, "\"");
	}
	if (label) {
		text_add(to->out, ",");
		text_add(to->out, label);
	}
	text_add(to->out, "} ");
}

void end_count(const struct writer *to, int64_t count)
{
	text_add_int(to->out, count);
	text_add(to->out, "\n");
}

/* Exact, which a double printed with %g is not. */
void end_seconds(const struct writer *to, int64_t ns)
{
	text_add_int(to->out, ns / NS_PER_S);
	if (ns % NS_PER_S) {
		size_t point = to->out->length;

		text_add_int(to->out, NS_PER_S + ns % NS_PER_S);
		to->out->data[point] = '.';
	}
	text_add(to->out, "\n");
}

void begin_labelled(const struct writer *to, const char *name, const char *value)
{
	char label[64];

	snprintf(label, sizeof(label), "%s=\"%s\"", name, value);
	begin_sample(to, "", label, NULL);
}
