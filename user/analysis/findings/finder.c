#include "analysis/findings/finder.h"

#include <string.h>

struct pause pause_of(const struct episode *episode)
{
	struct pause pause = {.begin_ns = episode->begin_ns, .total_ns = episode->total_ns};

	copy_name(pause.operation, sizeof(pause.operation), episode->operation);
	return pause;
}

void claim_in_pause(const struct finder_context *context, enum problem_kind problem,
		    const struct pause *pause, int64_t ns)
{
	struct claim claim = {
		.jvm = context->jvm,
		.problem = problem,
		.kind = KIND_OF_PAUSES,
		.operation = name_or_null(pause->operation),
		.ns = ns,
		.count = 1,
		.longest_ns = ns,
	};

	sink_call(context->sink, claim, &claim);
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
