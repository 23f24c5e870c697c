#include "logs/syntax/statistics.h"

/* The numbers up to a closing bracket. Returns their count, or 0. */
static size_t take_columns(const char **cursor, int64_t *values, size_t capacity)
{
	size_t count = 0;

	for (skip_spaces(cursor); count < capacity && take_number(cursor, &values[count]); count++)
		skip_spaces(cursor);
	return take(cursor, "]") ? count : 0;
}

/* Up to JDK 8 the five times are six wide, so one of 100 s runs into the one before. */
static bool take_narrow_columns(const char **cursor, int64_t *values, size_t count)
{
	const char *at = *cursor;

	for (size_t i = 0; i < count; i++) {
		values[i] = 0;
		for (const char *end = at + 6; at < end; at++) {
			if (is_digit(*at))
				values[i] = values[i] * 10 + *at - '0';
			else if (*at != ' ' || values[i] || at + 1 == end)
				return false;
		}
	}
	if (!take(&at, "    ]"))
		return false;
	*cursor = at;
	return true;
}

static bool is_in_operation(char c)
{
	return c == ' ' || c == '_' || is_digit(c) || is_letter(c);
}

/* The operation stands before the label, padded. */
static void find_row_name(struct sighting *sighting)
{
	const char *start = sighting->message, *end = start;

	while (start > sighting->floor && end - start < 80 && is_in_operation(start[-1]))
		start--;
	while (end > start && end[-1] == ' ')
		end--;
	/* Only "no vm operation" has spaces; other words before the name are a prefix's. */
	const char *word = end;

	while (word > start && word[-1] != ' ')
		word--;
	if (word - start >= 6 && !memcmp(word - 6, "no vm ", 6))
		word -= 6;
	sighting->name = sighting->message = word;
	sighting->name_length = end - word;
}

/*
 * Up to JDK 12:  NAME [ total running waiting ] [ spin block sync cleanup vmop ]  in milliseconds
 * later:         NAME [ total running ][ sync [cleanup] vmop total ]              in nanoseconds
 */
enum outcome parse_statistics(struct sighting *sighting, struct log_line *line)
{
	struct line_times *times = &line->times;
	const char **at = &sighting->at;
	int64_t threads[3], columns[5];
	size_t thread_columns = take_columns(at, threads, ARRAY_SIZE(threads));

	skip_spaces(at);
	if (thread_columns < 2 || !take(at, "["))
		return NOT_OURS;
	find_row_name(sighting);
	if (!sighting->name_length)
		return NOT_OURS;

	size_t count = take_narrow_columns(at, columns, ARRAY_SIZE(columns))
			       ? ARRAY_SIZE(columns)
			       : take_columns(at, columns, ARRAY_SIZE(columns));
	int64_t unit = thread_columns == 3 ? NS_PER_MS : 1;

	if (thread_columns == 3 ? count != 5 : count != 3 && count != 4)
		return count && thread_columns == 2 ? NOT_OURS : DAMAGED;
	for (size_t i = 0; i < count; i++) {
		if (columns[i] > LOG_DURATION_LIMIT / unit)
			return DAMAGED;
		columns[i] *= unit;
	}
	*times = LINE_TIMES_NONE;
	times->whole_ms = thread_columns == 3;

	const int64_t *column = times->whole_ms ? columns + 2 : columns;

	times->reach_ns = *column++;
	if (count > 3)
		times->cleanup_ns = *column++;
	times->at_ns = *column++;
	times->total_ns =
		times->whole_ms ? times->reach_ns + times->cleanup_ns + times->at_ns : *column;
	return line_times_add_up(times, 0) ? PARSED : DAMAGED;
}
