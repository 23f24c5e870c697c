/*
 * The syntax of OpenJ9's verbose GC log. It looks like XML, but people have it cut at both ends,
 * restarted in the middle and mixed with the application's stderr, so the few tags that matter are
 * read one by one, wherever they stand.
 */
#include "logs/syntax/openj9.h"

#include <stdlib.h>

#include "logs/syntax/gc_words.h"

#define ATTRIBUTE_LIMIT 16

struct attribute {
	const char *name, *value;
	size_t name_length, value_length;
};

struct tag {
	struct attribute attributes[ATTRIBUTE_LIMIT];
	size_t count;
};

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
		at++;
	return at;
}

static bool take_attribute(const char **cursor, struct attribute *attribute)
{
	const char *at = *cursor;

	while (*at >= 'A' || *at == '-')
		at++;
	attribute->name = *cursor;
	attribute->name_length = at - *cursor;
	if (at[0] != '=' || (at[1] != '"' && at[1] != '\''))
		return false;
	attribute->value = at + 2;
	attribute->value_length = strcspn(at + 2, at[1] == '"' ? "\"<\n" : "'<\n");
	*cursor = attribute->value + attribute->value_length + 1;
	return attribute->value[attribute->value_length] == at[1];
}

/* From after the tag's name to after its end. */
static bool take_tag(struct sighting *sighting, struct tag *tag)
{
	const char *at = sighting->at;

	sighting->message = NULL;
	for (tag->count = 0; tag->count < ATTRIBUTE_LIMIT; tag->count++) {
		at = skip_blanks(at, sighting->end);
		if (at == sighting->end)
			return false;
		if (take(&at, "/>") || take(&at, ">")) {
			sighting->at = at;
			return true;
		}
		if (!take_attribute(&at, &tag->attributes[tag->count]))
			return false;
	}
	return false;
}

static inline const struct attribute *find(const struct tag *tag, const char *name)
{
	for (size_t i = 0; i < tag->count; i++) {
		if (tag->attributes[i].name_length == strlen(name) &&
		    !memcmp(tag->attributes[i].name, name, strlen(name)))
			return &tag->attributes[i];
	}
	return NULL;
}

/* -1 where it is missing or no number; likewise below. */
static int64_t count_of(const struct attribute *attribute)
{
	const char *at = attribute ? attribute->value : NULL;
	int64_t count;

	return at && take_number(&at, &count) && at == attribute->value + attribute->value_length
		       ? count
		       : -1;
}

static int64_t duration_of(const struct attribute *attribute)
{
	const char *at = attribute ? attribute->value : NULL;
	int64_t ns;

	return at && take_decimal(&at, 6, &ns) && at == attribute->value + attribute->value_length
		       ? ns
		       : NS_UNKNOWN;
}

static void read_timestamp(struct sighting *sighting, const struct tag *tag, struct log_line *line)
{
	const struct attribute *timestamp = find(tag, "timestamp");
	const char *at = timestamp ? timestamp->value : NULL;

	if (at)
		take_local_date(&at, sighting->dates, &line->stamp.wall_ns);
}

static void read_name(struct sighting *sighting, const struct attribute *attribute)
{
	if (!attribute)
		return;
	sighting_name(sighting, attribute->value, attribute->value_length);
	sighting->name_is_xml = true;
}

static enum outcome parse_exclusive_start(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	read_timestamp(sighting, &tag, line);
	line->times = LINE_TIMES_NONE;
	line->times.serial = count_of(find(&tag, "id"));
	return PARSED;
}

static enum outcome parse_response(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	read_name(sighting, find(&tag, "lastname"));
	line->times = LINE_TIMES_NONE;
	line->times.reach_ns = duration_of(find(&tag, "timems"));
	return line->times.reach_ns == NS_UNKNOWN ? DAMAGED : PARSED;
}

/* `durationms` runs from exclusive-start, when the threads have already responded. */
static enum outcome parse_exclusive_end(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	read_timestamp(sighting, &tag, line);
	line->times = LINE_TIMES_NONE;
	line->times.at_ns = duration_of(find(&tag, "durationms"));
	return line->times.at_ns == NS_UNKNOWN ? DAMAGED : PARSED;
}

static enum collection_kind kind_of(const struct attribute *type)
{
	if (!type || stands_at(type->value, "global mark"))
		return COLLECTION_PHASE;
	return stands_at(type->value, "global") ? COLLECTION_FULL : COLLECTION_YOUNG;
}

static enum outcome parse_gc_start(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	read_name(sighting, find(&tag, "type"));
	read_timestamp(sighting, &tag, line);
	line->gc = LINE_GC_NONE;
	line->gc.kind = kind_of(find(&tag, "type"));
	return PARSED;
}

static enum outcome parse_gc_end(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;

	int64_t ns = duration_of(find(&tag, "durationms"));
	int64_t workers = count_of(find(&tag, "activeThreads"));

	line->gc = LINE_GC_NONE;
	line->gc.ns = MAX(ns, 0);
	line->gc.user_ns = duration_of(find(&tag, "usertimems"));
	line->gc.sys_ns = duration_of(find(&tag, "systemtimems"));
	line->gc.workers = workers > 0 && workers <= INT32_MAX ? (int32_t)workers : 0;
	return PARSED;
}

static enum outcome parse_memory(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;

	int64_t free_bytes = count_of(find(&tag, "free"));

	line->gc = LINE_GC_NONE;
	line->gc.capacity_bytes = count_of(find(&tag, "total"));
	line->gc.after_bytes = line->gc.capacity_bytes - free_bytes;
	return free_bytes >= 0 && line->gc.after_bytes >= 0 &&
			       line->gc.capacity_bytes <= LOG_SIZE_LIMIT
		       ? PARSED
		       : NOT_OURS;
}

/* The rest of a gc-op tag. */
static enum outcome parse_phase(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	line->gc = LINE_GC_NONE;
	line->gc.phase = sighting->detail;
	if (take_tag(sighting, &tag))
		line->gc.ns = duration_of(find(&tag, "timems"));
	return line->gc.ns == NS_UNKNOWN ? NOT_OURS : PARSED;
}

static enum outcome parse_request(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	line->gc = LINE_GC_NONE;
	sighting_name(sighting, "explicit", strlen("explicit"));
	read_name(sighting, find(&tag, "reason"));
	return PARSED;
}

static enum outcome parse_allocation_failure(struct sighting *sighting, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	sighting_name(sighting, "allocation failure", strlen("allocation failure"));
	return PARSED;
}

static enum outcome parse_heap_limit(struct sighting *sighting, struct log_line *line)
{
	uint64_t bytes;

	if (!take_hex(&sighting->at, &bytes) || *sighting->at != '"' || bytes > LOG_SIZE_LIMIT)
		return NOT_OURS;
	line->gc.capacity_bytes = (int64_t)bytes;
	return PARSED;
}

/* The rest of a gc-op tag. */
static enum outcome parse_unloading(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	read_timestamp(sighting, &tag, line);
	line->unloading =
		(struct event_log_unloading){.total_ns = duration_of(find(&tag, "timems"))};
	return line->unloading.total_ns == NS_UNKNOWN ? DAMAGED : PARSED;
}

static enum outcome parse_unloaded(struct sighting *sighting, struct log_line *line)
{
	struct tag tag;

	if (!take_tag(sighting, &tag))
		return DAMAGED;
	line->unloading = (struct event_log_unloading){
		.quiesce_ns = duration_of(find(&tag, "quiescems")),
		.setup_ns = duration_of(find(&tag, "setupms")),
		.scan_ns = duration_of(find(&tag, "scanms")),
		.post_ns = duration_of(find(&tag, "postms")),
		.candidates = count_of(find(&tag, "classloadercandidates")),
		.loaders = count_of(find(&tag, "classloadersunloaded")),
		.classes = count_of(find(&tag, "classesunloaded")),
	};
	return PARSED;
}

static enum outcome parse_root(struct sighting *sighting, struct log_line *line UNUSED)
{
	struct tag tag;

	if (take_tag(sighting, &tag))
		read_name(sighting, find(&tag, "version"));
	return PARSED;
}

const struct syntax openj9_syntax[] = {
	{"<exclusive-start", "<exc", LINE_EXCLUSIVE, parse_exclusive_start, 0},
	{"<exclusive-end", "<exc", LINE_RELEASE, parse_exclusive_end, 0},
	{"<response-info", "<res", LINE_RESPONSE, parse_response, 0},
	{"<sys-start", "<sys", LINE_GC_CAUSE, parse_request, 0},
	{"<af-start", "<af-", LINE_GC_CAUSE, parse_allocation_failure, 0},
	{"<gc-start", "<gc-", LINE_COLLECTION, parse_gc_start, 0},
	{"<gc-end", "<gc-", LINE_GC_ENDED, parse_gc_end, 0},
	{"<mem-info", "-inf", LINE_GC_HEAP_NOW, parse_memory, 0},
	{" type=\"mark\"", "\"mar", LINE_GC_PHASE, parse_phase, GC_MARK},
	{" type=\"compact\"", "\"com", LINE_GC_PHASE, parse_phase, GC_COMPACT},
	{"\"aborted collection", "\"abo", LINE_GC_FAILED, parse_gc_mark, 0},
	{" type=\"classunload\"", "\"cla", LINE_UNLOADING, parse_unloading, 0},
	{"<classunload-info", "-inf", LINE_UNLOADED, parse_unloaded, 0},
	{"\"maxHeapSize\" value=\"0x", "Heap", LINE_SETTING, parse_heap_limit, 0},
	{"<verbosegc", "<ver", LINE_VERBOSE_GC, parse_root, 0},
	{0},
};

/* OpenJ9 escapes nothing beyond ASCII. */
static bool take_escape(const char **cursor, char *character)
{
	static const char *const names[] = {"<&lt;", ">&gt;", "&&amp;", "\"&quot;", "'&apos;"};
	const char *at = *cursor;
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *escape = &names[i][1];

		if (starts_with(at, escape)) {
			*character = names[i][0];
			*cursor += strlen(escape);
			return true;
		}
	}
	if (at[1] != '#')
		return false;

	long code = at[2] == 'x' ? strtol(at + 3, &end, 16) : strtol(at + 2, &end, 10);

	if (*end != ';' || code <= 0 || code > 127)
		return false;
	*character = (char)code;
	*cursor = end + 1;
	return true;
}

void xml_unescape(char *text)
{
	char *to = strchr(text, '&');

	if (!to)
		return;
	for (const char *from = to; *from; to++) {
		if (*from != '&' || !take_escape(&from, to))
			*to = *from++;
	}
	*to = '\0';
}

struct nesting xml_nesting(const char *text, const char *end)
{
	struct nesting nesting = {0};

	for (const char *at = text; (at = memchr(at, '<', end - at));) {
		const char *open = at++;

		while (at < end && *at != '<' && *at != '>')
			at++;
		/* Java's "Class.<init>" in a stack trace is no tag. */
		if (at == end || *at != '>' || (open > text && open[-1] == '.'))
			continue;
		if (open[1] == '/')
			nesting.end--;
		else if (open[1] >= 'A' && at[-1] != '/')
			nesting.end++;
		nesting.peak = MAX(nesting.peak, nesting.end);
	}
	return nesting;
}
