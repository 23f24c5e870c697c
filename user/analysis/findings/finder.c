#include "analysis/findings/finder.h"

#include <assert.h>

static void add_figure(struct draft *draft, struct figure figure)
{
	assert(draft->figure_count < DRAFT_FIGURES);
	draft->figures[draft->figure_count++] = figure;
}

void draft_number(struct draft *draft, const char *name, int64_t value)
{
	if (value >= 0)
		add_figure(draft, (struct figure){.name = name, .value = value});
}

void draft_text(struct draft *draft, const char *name, const char *text)
{
	if (text)
		add_figure(draft, (struct figure){.name = name, .text = text});
}

void draft_advise(struct draft *draft, const char *sentence)
{
	if (!sentence)
		return;
	if (draft->advice.length)
		text_add(&draft->advice, " ");
	text_add(&draft->advice, sentence);
}

void draft_report(struct draft *draft, const struct subject *subject, const char *kind,
		  int64_t begin_ns)
{
	struct finding finding = {
		.jvm = subject->jvm,
		.kind = kind,
		.text = text_str(&draft->text),
		.advice = draft->advice.length ? draft->advice.data : NULL,
		.begin_ns = begin_ns < 0 ? NS_UNKNOWN : begin_ns,
		.figures = draft->figures,
		.figure_count = draft->figure_count,
	};

	sink_call(subject->sink, finding, &finding);
	text_free(&draft->text);
	text_free(&draft->advice);
}

void copy_name(char *buffer, size_t size, const char *name)
{
	size_t length = name ? strnlen(name, size - 1) : 0;

	memcpy(buffer, name ? name : "", length);
	buffer[length] = '\0';
}

int percent(int64_t part, int64_t whole)
{
	if (part <= 0 || whole <= 0)
		return 0;
	return part >= whole ? 100 : (int)((double)part * 100 / (double)whole + 0.5);
}
