#include "cli/amounts.h"

#include <ctype.h>
#include <stdlib.h>

#define LARGEST_AMOUNT 1e18

struct unit {
	const char *suffix;
	double factor;
};

static double parse_amount(const char *text, const struct unit *units)
{
	char *suffix;
	double number = strtod(text, &suffix);

	for (; suffix != text && number >= 0 && units->suffix; units++)
		if (!strcasecmp(suffix, units->suffix) && number * units->factor <= LARGEST_AMOUNT)
			return number * units->factor;
	return -1;
}

int64_t parse_duration(const char *text)
{
	static const struct unit units[] = {{"ns", 1},	 {"us", 1e3},	{"ms", 1e6}, {"s", 1e9},
					    {"m", 60e9}, {"h", 3600e9}, {"", 1e9},   {0}};

	return (int64_t)parse_amount(text, units);
}

int64_t parse_duration_with_unit(const char *text)
{
	int64_t ns = parse_duration(text);

	return ns > 0 && !isalpha((unsigned char)text[strlen(text) - 1]) ? -1 : ns;
}

int64_t parse_size(const char *text)
{
	static const struct unit units[] = {
		{"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"", 1}, {0}};

	return (int64_t)parse_amount(text, units);
}

double parse_percent(const char *text)
{
	return parse_amount(text, (const struct unit[]){{"%", 0.01}, {0}});
}

long parse_number(const char *text, long limit)
{
	char *end;
	long number = strtol(text, &end, 10);

	return end == text || *end || number > limit ? -1 : number;
}
