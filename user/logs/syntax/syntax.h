/* How the syntax of each kind of log plugs into the parser. */
#pragma once

#include "logs/syntax/cursor.h"
#include "logs/syntax/line.h"
#include "logs/syntax/scan.h"

enum outcome {
	PARSED,
	NOT_OURS, /* other text that happens to hold the label */
	DAMAGED,
};

/* A label that has been found. */
struct sighting {
	const char *floor;   /* text before this is gone, or was part of another record */
	const char *message; /* starts as the label; the stamps stand before it. NULL: none do */
	const char *at;	     /* starts after the label; ends after the record */
	const char *end;     /* of the block */
	const char *name;    /* within the block */
	size_t name_length;
	bool name_is_xml;
	struct date_cache *dates;
	int detail; /* of the label's row */
};

/* A row of a table of line shapes. Each table ends with a row that has no label. */
struct syntax {
	const char *label;
	/* Three or four bytes of the label that are rare in other text. NULL: it is a prefix. */
	const char *key;
	enum line_kind kind;
	/* NULL where the label says it all. */
	enum outcome (*parse)(struct sighting *sighting, struct log_line *line);
	int detail; /* for a function that serves several rows */
};

/* Finds rows by their labels. Zero-initialise one to start. */
struct syntax_index {
	struct scanner scanner;
	const struct syntax *rows[SCAN_LABEL_LIMIT];
};

static inline void syntax_index_add(struct syntax_index *index, const struct syntax *table)
{
	for (const struct syntax *row = table; row->label; row++) {
		index->rows[index->scanner.count] = row;
		if (row->key)
			scanner_add(&index->scanner, row->label, row->key);
		else
			scanner_add_prefix(&index->scanner, row->label);
	}
}

/* Parses the rest of a line, from just after the row's label. */
static inline enum outcome syntax_parse(const struct syntax *row, struct sighting *sighting,
					struct log_line *line)
{
	line->kind = row->kind;
	sighting->detail = row->detail;
	return row->parse ? row->parse(sighting, line) : PARSED;
}

/* The row whose label stands at the cursor, which then moves past that; or NULL. */
static inline const struct syntax *syntax_take_prefix(const struct syntax_index *index,
						      struct sighting *sighting)
{
	int number = scanner_match(&index->scanner, sighting->at, sighting->at);

	if (number < 0)
		return NULL;
	sighting->at += index->scanner.labels[number].length;
	return index->rows[number];
}

static inline enum outcome syntax_parse_prefix(const struct syntax_index *index,
					       struct sighting *sighting, struct log_line *line)
{
	const struct syntax *row = syntax_take_prefix(index, sighting);

	return row ? syntax_parse(row, sighting, line) : NOT_OURS;
}

static inline void sighting_name(struct sighting *sighting, const char *name, size_t length)
{
	sighting->name = name;
	sighting->name_length = length;
}

/* Whether `text` ends at `at`. */
static inline bool sighting_follows(const struct sighting *sighting, const char *at,
				    const char *text)
{
	return (size_t)(at - sighting->floor) >= strlen(text) &&
	       !memcmp(at - strlen(text), text, strlen(text));
}

/* The number that ends where the label starts; the message then starts with it. */
static inline bool find_number_before(struct sighting *sighting, int64_t *number)
{
	const char *end = sighting->message, *start = end;

	while (start > sighting->floor && end - start < 9 && is_digit(start[-1]))
		start--;
	sighting->message = start;
	return start < end && take_number(&start, number);
}

/* A collector that wraps lines in JSON or CSV escapes the quotes. */
static inline bool take_quote(const char **cursor)
{
	return take(cursor, "\"\"") || take(cursor, "\"") || take(cursor, "\\\"");
}

static inline bool take_name(struct sighting *sighting, const char *stops)
{
	sighting_name(sighting, sighting->at, strcspn(sighting->at, stops));
	sighting->at += sighting->name_length;
	return sighting->name_length;
}

/* For one that nothing encloses, and which may be the last on its line. */
static inline bool take_bare_name(struct sighting *sighting, const char *stops)
{
	if (!take_name(sighting, stops))
		return false;
	while (sighting->name_length && sighting->name[sighting->name_length - 1] == ' ')
		sighting->name_length--;
	return true;
}

/* From after its opening quote. */
static inline bool take_quoted_name(struct sighting *sighting)
{
	return take_name(sighting, "\"\\\n") && take_quote(&sighting->at);
}
