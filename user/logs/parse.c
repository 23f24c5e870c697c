/*
 * A record is found by its label, wherever that stands in a line. So a prefix that nobody foresaw
 * does no harm, and the lines of other tags, which are most of a log, are never looked at.
 */
#include "logs/parse.h"

#include <errno.h>
#include <stdlib.h>

#include "base/diag.h"
#include "logs/scan.h"
#include "logs/syntax.h"

struct log_parser {
	struct log_input *input;
	const char *name;
	bool lenient;

	struct scanner scanner;
	const struct syntax *syntax[SCAN_LABEL_LIMIT];
	struct date_cache dates;

	struct log_block block;
	const char *at, *end;
	const char *floor;	   /* the end of the last record */
	const char *damaged_until; /* the end of the last line that was counted as damaged */

	bool in_xml;
	size_t depth; /* since the last record, which is always near the root */
};

struct log_parser *log_parser_new(struct log_input *input, const char *name, bool lenient)
{
	const struct syntax *const tables[] = {hotspot_syntax, openj9_syntax};
	struct log_parser *parser = xcalloc(1, sizeof(*parser));

	parser->input = input;
	parser->name = name;
	parser->lenient = lenient;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct syntax *syntax = tables[i]; syntax->label; syntax++) {
			parser->syntax[parser->scanner.count] = syntax;
			scanner_add(&parser->scanner, syntax->label, syntax->key);
		}
	}
	return parser;
}

void log_parser_free(struct log_parser *parser)
{
	if (!parser)
		return;
	log_input_free(parser->input);
	free(parser);
}

static const char *line_start(const struct log_parser *parser, const char *within)
{
	const char *newline = memrchr(parser->floor, '\n', within - parser->floor);

	return newline ? newline + 1 : parser->floor;
}

static void add_damage(struct log_parser *parser, const char *at, struct log_batch *batch)
{
	if (at < parser->damaged_until)
		return;
	parser->damaged_until = (const char *)memchr(at, '\n', parser->end - at) + 1;
	batch->lines[batch->count++] =
		(struct log_line){.kind = LINE_DAMAGED, .stamp = LOG_STAMP_NONE};
}

static const char *keep_name(const struct sighting *sighting, struct log_batch *batch)
{
	char *name = batch->names + batch->names_used;

	memcpy(name, sighting->name, sighting->name_length);
	name[sighting->name_length] = '\0';
	batch->names_used += sighting->name_length + 1;
	if (sighting->name_is_xml)
		xml_unescape(name);
	return name;
}

static int parse_record(struct log_parser *parser, const char *label, size_t which,
			struct log_batch *batch)
{
	const struct syntax *syntax = parser->syntax[which];
	struct log_line *line = &batch->lines[batch->count];
	struct sighting sighting = {
		.floor = parser->floor,
		.message = label,
		.at = label + parser->scanner.labels[which].length,
		.end = parser->end,
		.dates = &parser->dates,
	};

	parser->at = sighting.at;
	line->kind = syntax->kind;
	line->stamp = LOG_STAMP_NONE;

	enum outcome outcome = syntax->parse ? syntax->parse(&sighting, line) : PARSED;

	if (outcome == PARSED && sighting.name_length > LOG_NAME_LIMIT) {
		if (!parser->lenient)
			return diag_fail(E2BIG, "%s has a name longer than the limit of %d bytes",
					 parser->name, LOG_NAME_LIMIT);
		outcome = DAMAGED;
	}
	if (outcome == DAMAGED) {
		add_damage(parser, label, batch);
		parser->floor = parser->at;
	}
	if (outcome != PARSED)
		return 0;
	if (sighting.message)
		log_stamp_parse(line_start(parser, sighting.message), sighting.message,
				&parser->dates, &line->stamp);
	line->name = sighting.name_length ? keep_name(&sighting, batch) : NULL;
	parser->in_xml = !sighting.message;
	parser->depth = 0;
	parser->at = parser->floor = sighting.at;
	batch->count++;
	return 0;
}

/* Text of a usual length cannot hold so many tags, and is not looked at. */
static int check_nesting(struct log_parser *parser, const char *until)
{
	if (!parser->in_xml || parser->lenient || until - parser->at < LOG_NESTING_LIMIT)
		return 0;
	parser->depth = xml_depth_after(parser->at, until, parser->depth, LOG_NESTING_LIMIT);
	if (parser->depth > LOG_NESTING_LIMIT)
		return diag_fail(E2BIG, "%s has XML nested deeper than the limit of %d elements",
				 parser->name, LOG_NESTING_LIMIT);
	return 0;
}

/* Whether the text ends inside the label of a safepoint's line. */
static bool ends_inside_label(const struct log_parser *parser)
{
	const char *start = line_start(parser, parser->end - 1), *end = parser->end - 1;

	for (size_t i = 0; i < parser->scanner.count; i++) {
		const struct scan_label *label = &parser->scanner.labels[i];
		enum line_kind kind = parser->syntax[i]->kind;

		if (kind != LINE_SUMMARY && kind != LINE_EXCLUSIVE && kind != LINE_RELEASE)
			continue;
		for (const char *at = end - MIN((size_t)(end - start), label->length); at < end;
		     at++) {
			bool starts_message = at == start || (at - start >= 2 && at[-1] == ' ' &&
							      (at[-2] == ']' || at[-2] == ':'));

			/* Every tag starts with '<'. */
			if (starts_message && end - at > (*at == '<') &&
			    !memcmp(at, label->text, end - at))
				return true;
		}
	}
	return false;
}

static bool has_room(const struct log_batch *batch)
{
	return batch->count < LOG_BATCH_LINES &&
	       batch->names_used + LOG_NAME_LIMIT < sizeof(batch->names);
}

int log_parser_read(struct log_parser *parser, struct log_batch *batch)
{
	batch->count = batch->names_used = 0;
	if (parser->at == parser->end) {
		int status = log_input_read(parser->input, &parser->block);

		if (status <= 0)
			return status;
		parser->at = parser->floor = parser->damaged_until = parser->block.text;
		parser->end = parser->at + parser->block.length;
	}
	while (has_room(batch)) {
		size_t which;
		const char *label = scanner_find(&parser->scanner, parser->at, parser->end, &which);
		int err = check_nesting(parser, label ? label : parser->end);

		if (!err && label)
			err = parse_record(parser, label, which, batch);
		if (err)
			return err;
		if (!label) {
			if (parser->block.cut && ends_inside_label(parser))
				add_damage(parser, parser->end - 1, batch);
			parser->at = parser->end;
			break;
		}
	}
	return 1;
}
