/*
 * A record is found by its label, wherever that stands in a line. So a prefix that nobody foresaw
 * does no harm, and the lines of other tags, which are most of a log, are never looked at.
 */
#include "logs/syntax/parse.h"

#include <pthread.h>

#include "base/read_ahead.h"
#include "logs/syntax/gc_legacy.h"
#include "logs/syntax/gc_unified.h"
#include "logs/syntax/openj9.h"
#include "logs/syntax/safepoints.h"
#include "logs/syntax/stalls.h"

static struct syntax_index labels;

struct parser {
	/* A copy, since the original may share a cache line with another thread's. */
	struct log_batch batch;
	struct date_cache dates;
	const char *at, *end;
	const char *floor;	   /* the end of the last record */
	const char *damaged_until; /* the end of the last line that was counted as damaged */
};

static void learn_labels(void)
{
	syntax_index_add(&labels, safepoint_syntax);
	syntax_index_add(&labels, gc_unified_syntax);
	syntax_index_add(&labels, gc_legacy_syntax);
	syntax_index_add(&labels, stall_syntax);
	syntax_index_add(&labels, openj9_syntax);
	gc_unified_learn();
	gc_legacy_learn();
}

/* Text that was copied from a terminal has colour codes, and from a web page no-break spaces. */
static void tidy(struct log_block *block)
{
	const char *from = block->text, *end = from + block->length;
	char *to = block->text;

	if (!memchr(from, '\033', block->length) && !memchr(from, 0xa0, block->length))
		return;
	while (from < end) {
		if (take(&from, "\xc2\xa0")) {
			*to++ = ' ';
		} else if (take(&from, "\033[")) {
			from += strspn(from, "0123456789;");
			from += *from == 'm' || *from == 'K';
		} else {
			*to++ = *from++;
		}
	}
	block->length = to - block->text;
	memset(to, 0, LOG_BLOCK_SLACK);
}

static const char *line_start(const struct parser *parser, const char *within)
{
	const char *newline = memrchr(parser->floor, '\n', within - parser->floor);

	return newline ? newline + 1 : parser->floor;
}

/* A line that follows a record and has the simplest stamp needs no search for its start. */
static void read_stamp(struct parser *parser, const char *message, struct log_stamp *stamp)
{
	if (*parser->floor != '\n' || !log_stamp_parse_nanos(parser->floor + 1, message, stamp))
		log_stamp_parse(line_start(parser, message), message, &parser->dates, stamp);
}

static inline struct log_line *add_line(struct parser *parser, enum line_kind kind)
{
	struct log_line *line = vec_push(&parser->batch.lines);

	read_ahead_fetch(line, true);
	line->kind = kind;
	line->name = NULL;
	line->stamp = LOG_STAMP_NONE;
	return line;
}

static void add_damage(struct parser *parser, const char *at)
{
	if (at < parser->damaged_until)
		return;
	parser->damaged_until = (const char *)memchr(at, '\n', parser->end - at) + 1;
	add_line(parser, LINE_DAMAGED);
	parser->batch.counts[LINE_DAMAGED]++;
}

static const char *keep_name(struct parser *parser, const struct sighting *sighting)
{
	char *name = arena_copy(&parser->batch.names, sighting->name, sighting->name_length + 1, 1);

	name[sighting->name_length] = '\0';
	if (sighting->name_is_xml)
		xml_unescape(name);
	return name;
}

static void parse_record(struct parser *parser, const char *label, int which)
{
	const struct syntax *row = labels.rows[which];
	struct log_line *line = add_line(parser, row->kind);
	struct sighting sighting = {
		.floor = parser->floor,
		.message = label,
		.at = label + labels.scanner.labels[which].length,
		.end = parser->end,
		.dates = &parser->dates,
	};

	parser->at = sighting.at;

	enum outcome outcome = syntax_parse(row, &sighting, line);

	if (outcome != PARSED) {
		parser->batch.lines.count--;
		if (outcome == DAMAGED) {
			add_damage(parser, label);
			parser->floor = parser->at;
		} else {
			parser->at = label + 1; /* another may overlap it */
		}
		return;
	}
	if (sighting.message && !line_is_detail(line))
		read_stamp(parser, sighting.message, &line->stamp);
	if (sighting.name_length > LOG_NAME_LIMIT)
		line->kind = LINE_OVERLONG;
	else if (sighting.name_length)
		line->name = keep_name(parser, &sighting);
	parser->at = parser->floor = sighting.at;
	parser->batch.counts[line->kind]++;
}

static void add_nesting(struct parser *parser, const char *until)
{
	struct nesting nesting = xml_nesting(parser->at, until);

	if (nesting.peak || nesting.end)
		add_line(parser, LINE_NESTING)->nesting = nesting;
}

/* Whether the text ends inside the label of a safepoint's line. */
static bool ends_inside_label(const struct parser *parser)
{
	const char *start = line_start(parser, parser->end - 1), *end = parser->end - 1;

	for (size_t i = 0; i < labels.scanner.count; i++) {
		const struct scan_label *label = &labels.scanner.labels[i];
		enum line_kind kind = labels.rows[i]->kind;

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

void log_parse(struct log_block *block, struct log_batch *batch)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *label;
	int which;

	pthread_once(&once, learn_labels);
	tidy(block);
	batch->lines.count = 0;
	memset(batch->counts, 0, sizeof(batch->counts));
	arena_reset(&batch->names);

	struct parser parser = {.batch = *batch, .end = block->text + block->length};
	struct scan scan = {.scanner = &labels.scanner, .text = block->text, .end = parser.end};

	parser.at = parser.floor = parser.damaged_until = block->text;
	while ((label = scan_next(&scan, parser.at, &which))) {
		/* A usual gap cannot hold too many tags, unless it began in the block before. */
		if (label - parser.at >= LOG_NESTING_LIMIT || parser.at == block->text)
			add_nesting(&parser, label);
		parse_record(&parser, label, which);
	}
	add_nesting(&parser, parser.end);
	if (block->cut && ends_inside_label(&parser))
		add_damage(&parser, parser.end - 1);
	*batch = parser.batch;
}

void log_batch_free(struct log_batch *batch)
{
	vec_free(&batch->lines);
	arena_free(&batch->names);
}
