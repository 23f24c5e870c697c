/* What the GC logs of every age have in common: sizes, causes and the names of phases. */
#pragma once

#include "logs/syntax/syntax.h"

/* A petabyte. A size that claims more is damage. */
#define LOG_SIZE_LIMIT (INT64_C(1) << 50)

/* A duration in units of 10^`places` nanoseconds. */
ALWAYS_INLINE bool take_duration(const char **cursor, unsigned places, int64_t *ns)
{
	return take_decimal(cursor, places, ns) && *ns <= LOG_DURATION_LIMIT;
}

/* "12K", "0.0B" or "22,5G". */
bool take_size(const char **cursor, int64_t *bytes);
/* "->", whose head may be escaped for JSON or HTML. */
bool take_arrow(const char **cursor);
/* "BEFORE->AFTER(CAPACITY)". There may be no capacity, or one after each size, or one size only. */
bool take_heap(const char **cursor, struct line_gc *gc);
/* Text in parentheses, which may hold more of them. */
bool take_parenthesis(const char **cursor, const char **inside, size_t *length);
/*
 * What follows a pause's name in parentheses, such as "(Mixed) (System.gc())". The cause becomes
 * the sighting's name, and the rest may change the kind.
 */
void take_qualifiers(struct sighting *sighting, struct line_gc *gc);

struct collector_names {
	const char *title, *flag;
};

/* Ends with a row that has no title. */
extern const struct collector_names collector_names[];

/* For a label that says it all, and belongs to the collection that was begun last. */
enum outcome parse_gc_mark(struct sighting *sighting, struct log_line *line);

/* The phases that the diagnosis can name. The rows are prefixes, and leave gc.id alone. */
extern const struct syntax gc_phase_syntax[];
