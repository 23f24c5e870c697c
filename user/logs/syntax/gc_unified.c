/*
 * The collectors' messages in Unified Logging, which GraalVM's native images and Shenandoah on
 * JDK 8 imitate. Nearly all start with "GC(12)", and a second table tells those apart.
 */
#include "logs/syntax/gc_unified.h"

#include "logs/syntax/gc_words.h"

static struct syntax_index messages, titles;

/* In JSON or CSV, a quote or an escape ends it. */
static bool ends_message(const char *at)
{
	skip_spaces(&at);
	return *at == '\n' || *at == '\r' || *at == '"' || *at == '\\';
}

static void skip_words(const char **cursor)
{
	while (is_letter(**cursor) || **cursor == ' ')
		(*cursor)++;
}

/* What a concurrent collector has in parentheses is the point that it had reached, not a cause. */
static void take_title(struct sighting *sighting, struct line_gc *gc)
{
	gc->kind = sighting->detail;
	skip_words(&sighting->at);
	take_qualifiers(sighting, gc);
	if (sighting->detail == COLLECTION_PHASE || sighting->detail == COLLECTION_DEGENERATED) {
		gc->kind = sighting->detail;
		sighting->name_length = 0;
	}
}

/* "1.5ms", or on JDK 8 ", 1.5 ms]" */
static bool take_pause_time(const char **cursor, int64_t *ns)
{
	take(cursor, ",");
	skip_spaces(cursor);
	return take_duration(cursor, 6, ns) && (take(cursor, "ms") || take(cursor, " ms"));
}

/* TITLE (QUALIFIER)... at its begin; with the heap and the time at its end. */
FLATTEN static enum outcome parse_pause(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	const char *times;
	size_t length;

	take_title(sighting, &line->gc);
	if (ends_message(*at) || take(at, ", start]")) {
		line->kind = LINE_GC_BEGUN;
		return PARSED;
	}
	/* Early builds of JDK 9 have its begin and end after the heap. */
	if (take_heap(at, &line->gc) && take(at, " "))
		take_parenthesis(at, &times, &length);
	return take_pause_time(at, &line->gc.ns) ? PARSED : DAMAGED;
}

/* G1's, on JDK 9 and 10, is a young collection and has a cause. CMS's has none. */
static enum outcome parse_initial_mark(struct sighting *sighting, struct log_line *line)
{
	sighting->detail = stands_at(sighting->at, " (") ? COLLECTION_YOUNG : COLLECTION_PHASE;
	return parse_pause(sighting, line);
}

/* Without the word "Pause", only a cause tells it from other talk of a collection. */
static enum outcome parse_untitled(struct sighting *sighting, struct log_line *line)
{
	return *sighting->at == '(' ? parse_pause(sighting, line) : NOT_OURS;
}

static enum outcome parse_cpu(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;

	return take_duration(at, 9, &line->gc.user_ns) && take(at, "s Sys=") &&
			       take_duration(at, 9, &line->gc.sys_ns) && take(at, "s Real=") &&
			       take_duration(at, 9, &line->gc.ns)
		       ? PARSED
		       : NOT_OURS;
}

/* "4 workers of 8 for TASK", or Shenandoah's "4 of 8 workers for TASK" */
static enum outcome parse_workers(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	int64_t workers, all;

	if (!take_number(at, &workers) || workers > INT32_MAX ||
	    !(take(at, " workers of ") || take(at, " of ")) || !take_number(at, &all) ||
	    !(take(at, " for ") || take(at, " workers for ")))
		return NOT_OURS;
	line->gc.workers = (int32_t)workers;
	return take(at, "evacuation") || take(at, "full") || take(at, "stw") ? PARSED : NOT_OURS;
}

/* "80M(62%)". The fullest figure tells the heap's limit best. */
static bool take_share(const char **cursor, int64_t *bytes, struct line_gc *gc)
{
	int64_t percent;

	if (!take_size(cursor, bytes) || !take(cursor, "(") || !take_number(cursor, &percent) ||
	    !take(cursor, "%)") || percent > 100)
		return false;
	if (percent > gc->percent) {
		gc->percent = percent;
		gc->capacity_bytes = *bytes * 100 / percent;
	}
	return true;
}

/* ZGC: (CAUSE) at a cycle's begin, and with "80M(100%)->70M(88%)" at its end. */
static enum outcome parse_cycle(struct sighting *sighting, struct log_line *line)
{
	struct line_gc *gc = &line->gc;
	const char **at = &sighting->at;

	gc->kind = sighting->detail;
	take_qualifiers(sighting, gc);
	if (ends_message(*at)) {
		line->kind = LINE_GC_CAUSE;
		return PARSED;
	}
	return take_share(at, &gc->before_bytes, gc) && take_arrow(at) &&
			       take_share(at, &gc->after_bytes, gc)
		       ? PARSED
		       : NOT_OURS;
}

/* ZGC's table: "-  48M (61%)  48M (61%)  48M (61%)". The last is at the cycle's end. */
static enum outcome parse_live(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	const char *share;
	size_t length;

	skip_spaces(at);
	take(at, "-");
	for (skip_spaces(at); take_size(at, &line->gc.after_bytes); skip_spaces(at)) {
		skip_spaces(at);
		take_parenthesis(at, &share, &length);
	}
	return line->gc.after_bytes == NS_UNKNOWN ? NOT_OURS : PARSED;
}

/* Shenandoah gives the heap as it frees regions: after marking, and again after evacuation. */
static enum outcome parse_cleanup(struct sighting *sighting, struct log_line *line)
{
	take_qualifiers(sighting, &line->gc);
	sighting->name_length = 0;
	return take_heap(&sighting->at, &line->gc) && line->gc.before_bytes != NS_UNKNOWN
		       ? PARSED
		       : NOT_OURS;
}

#define PAUSE(title, kind)                                    \
	{                                                     \
		title, NULL, LINE_GC_PAUSE, parse_pause, kind \
	}

/* What follows "Pause ". */
static const struct syntax title_syntax[] = {
	PAUSE("Young", COLLECTION_YOUNG),
	PAUSE("Mixed", COLLECTION_MIXED),
	PAUSE("Full", COLLECTION_FULL),
	PAUSE("Remark", COLLECTION_REMARK),
	PAUSE("Cleanup", COLLECTION_CLEANUP),
	{"Initial Mark", NULL, LINE_GC_PAUSE, parse_initial_mark, 0},
	/* ZGC. Its other lines that start with "Pause" are parts of these. */
	PAUSE("Mark Start", COLLECTION_PHASE),
	PAUSE("Mark End", COLLECTION_PHASE),
	PAUSE("Relocate Start", COLLECTION_PHASE),
	/* Shenandoah */
	PAUSE("Init ", COLLECTION_PHASE),
	PAUSE("Final ", COLLECTION_PHASE),
	PAUSE("Verify ", COLLECTION_PHASE),
	PAUSE("Degenerated", COLLECTION_DEGENERATED),
	/* GraalVM */
	PAUSE("Incremental GC", COLLECTION_YOUNG),
	{0},
};

static enum outcome parse_titled(struct sighting *sighting, struct log_line *line)
{
	return syntax_parse_prefix(&titles, sighting, line);
}

static const struct syntax message_syntax[] = {
	{"Pause ", NULL, LINE_GC_PAUSE, parse_titled, 0},
	{"User=", NULL, LINE_GC_CPU, parse_cpu, 0},
	{"Using ", NULL, LINE_GC_WORKERS, parse_workers, 0},
	{"To-space exhausted", NULL, LINE_GC_FAILED, NULL, 0},
	{"Promotion failed", NULL, LINE_GC_FAILED, NULL, 0},
	/* ZGC */
	{"Garbage Collection ", NULL, LINE_CYCLE, parse_cycle, COLLECTION_FULL},
	{"Minor Collection ", NULL, LINE_CYCLE, parse_cycle, COLLECTION_YOUNG},
	{"Major Collection ", NULL, LINE_CYCLE, parse_cycle, COLLECTION_FULL},
	{"Live:", NULL, LINE_GC_LIVE, parse_live, 0},
	/* Shenandoah */
	{"Concurrent cleanup", NULL, LINE_CYCLE, parse_cleanup, 0},
	/* GraalVM */
	{"Incremental GC ", NULL, LINE_GC_PAUSE, parse_untitled, COLLECTION_YOUNG},
	{"Full GC ", NULL, LINE_GC_PAUSE, parse_untitled, COLLECTION_FULL},
	{0},
};

void gc_unified_learn(void)
{
	syntax_index_add(&titles, title_syntax);
	syntax_index_add(&messages, message_syntax);
	syntax_index_add(&messages, gc_phase_syntax);
}

/* Most messages are of no use, so the number is only read once one is. */
static enum outcome parse_message(struct sighting *sighting, struct log_line *line)
{
	const char *number = sighting->at, *at = number;
	enum collection_kind generation = COLLECTION_NONE;

	while (is_digit(*at))
		at++;
	if (!take(&at, ")"))
		return NOT_OURS;
	skip_spaces(&at);
	/* ZGC's, as in "Y: " */
	if (stands_at(at + 1, ": ") && is_letter(*at)) {
		generation = *at == 'O' ? COLLECTION_FULL : COLLECTION_YOUNG;
		at += strlen("Y: ");
		skip_spaces(&at);
	}
	sighting->at = at;

	const struct syntax *row = syntax_take_prefix(&messages, sighting);

	if (!row)
		return NOT_OURS;
	line->gc = LINE_GC_NONE;
	line->gc.kind = generation;
	return take_number(&number, &line->gc.id) ? syntax_parse(row, sighting, line) : NOT_OURS;
}

/* Shenandoah on JDK 8 has the same messages in brackets, with no number. */
static enum outcome parse_bracketed(struct sighting *sighting, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	sighting->at = sighting->message + 1;
	return syntax_parse_prefix(&messages, sighting, line);
}

/* Shenandoah: "[ (GENERATION)]: REASON". The causes are the JVM's own names for these. */
static enum outcome parse_trigger(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	const char *cause = "Concurrent GC", *generation;
	size_t length;

	line->gc = LINE_GC_NONE;
	skip_spaces(at);
	take_parenthesis(at, &generation, &length);
	if (!take(at, ": "))
		return NOT_OURS;
	if (take(at, "Explicit GC request ") || take(at, "Implicit GC request ") ||
	    take(at, "GC request ") || take(at, "GC Request "))
		return take_parenthesis(at, &sighting->name, &sighting->name_length) ? PARSED
										     : NOT_OURS;
	if (take(at, "Handle Allocation Failure"))
		cause = "Allocation Failure";
	sighting_name(sighting, cause, strlen(cause));
	return PARSED;
}

static enum outcome parse_max_capacity(struct sighting *sighting, struct log_line *line)
{
	return !sighting_follows(sighting, sighting->message, "Soft ") &&
			       !sighting_follows(sighting, sighting->message, "Generation ") &&
			       take_size(&sighting->at, &line->gc.capacity_bytes)
		       ? PARSED
		       : NOT_OURS;
}

/* Before JDK 15, only this tells the limit: "ADDRESS, size: 80 MB" */
static enum outcome parse_heap_address(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	uint64_t address;
	int64_t megabytes;

	if (!take_hex(at, &address) || !take(at, ", size: ") || !take_number(at, &megabytes) ||
	    !take(at, " MB") || megabytes > LOG_SIZE_LIMIT >> 20)
		return NOT_OURS;
	line->gc.capacity_bytes = megabytes << 20;
	return PARSED;
}

static enum outcome parse_collector(struct sighting *sighting, struct log_line *line)
{
	line->gc.capacity_bytes = NS_UNKNOWN;
	for (const struct collector_names *names = collector_names; names->title; names++) {
		if (*sighting->at == *names->title && starts_with(sighting->at, names->title) &&
		    ends_message(sighting->at + strlen(names->title))) {
			sighting_name(sighting, names->flag, strlen(names->flag));
			return PARSED;
		}
	}
	return NOT_OURS;
}

const struct syntax gc_unified_syntax[] = {
	{"GC(", "GC(", LINE_GC_PAUSE, parse_message, 0},
	{"[Pause ", "[Pau", LINE_GC_PAUSE, parse_bracketed, 0},
	{"[Concurrent cleanup", "[Con", LINE_CYCLE, parse_bracketed, 0},
	{"Trigger", "Trig", LINE_GC_CAUSE, parse_trigger, 0},
	{"Using ", "Usin", LINE_SETTING, parse_collector, 0},
	{"Max Capacity: ", "Max ", LINE_SETTING, parse_max_capacity, 0},
	{"Heap address: 0x", "Heap", LINE_SETTING, parse_heap_address, 0},
	{0},
};
