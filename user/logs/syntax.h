/* How the syntax of each kind of log plugs into the parser. */
#pragma once

#include "logs/cursor.h"
#include "logs/line.h"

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
};

struct syntax {
	const char *label;
	const char *key; /* four bytes of the label that are rare in other text */
	enum line_kind kind;
	/* NULL where the label says it all. */
	enum outcome (*parse)(struct sighting *sighting, struct log_line *line);
};

/* Each ends with an entry that has no label. */
extern const struct syntax hotspot_syntax[], openj9_syntax[];

void xml_unescape(char *text);
struct nesting xml_nesting(const char *text, const char *end);
