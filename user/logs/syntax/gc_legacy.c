/*
 * -verbose:gc and -XX:+PrintGCDetails, up to JDK 8. A collection is one bracket, which holds others
 * and is written piece by piece while the pause lasts:
 *
 *   [GC (CAUSE) [ParNew: HEAP, 0.1 secs] HEAP, 0.2 secs] [Times: user=0.3 sys=0.0, real=0.2 secs]
 *
 * Concurrent threads, tables and histograms break into it anywhere, with brackets that do not pair.
 * So brackets are never counted. Each piece becomes a line of its own, and what stands just before
 * a " secs]" tells whether it ends a generation, a phase, or the collection.
 */
#include "logs/syntax/gc_legacy.h"

#include "logs/syntax/gc_words.h"

/* How far back a phase's name, or the heap's figures, may stand. */
#define NAME_REACH 64
#define HEAP_REACH 256

static struct syntax_index phases;

void gc_legacy_learn(void)
{
	syntax_index_add(&phases, gc_phase_syntax);
}

/* Whether this can follow "[GC". Other words make it a concurrent phase, or a thread's name. */
static bool continues_collection(const char *at)
{
	static const char *const intruders[] = {
		"Before GC",	"AdaptiveSize", "PSAdaptive", "TLAB",	   "Heap ",
		"Java HotSpot", "OpenJDK",	"CMS:",	      "GC locker", "VerifyBefore"};

	if (!is_letter(*at))
		return is_digit(*at) || *at == '[' || *at == '{' || *at == '\n' || *at == '\r' ||
		       *at == '\\' || *at == ',' || *at == '#';
	for (size_t i = 0; i < ARRAY_SIZE(intruders); i++) {
		if (*at == *intruders[i] && starts_with(at, intruders[i]))
			return true;
	}
	return false;
}

static enum outcome parse_opening(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	struct line_gc *gc = &line->gc;
	bool certain = true;

	*gc = LINE_GC_NONE;
	gc->kind = sighting->detail;
	if (take(at, " remark"))
		gc->kind = COLLECTION_REMARK;
	else if (take(at, " cleanup"))
		gc->kind = COLLECTION_CLEANUP;
	else
		certain = take(at, " pause") || gc->kind == COLLECTION_FULL;
	take_qualifiers(sighting, gc);
	/* Parallel's sign for a failed promotion. */
	gc->failed |= take(at, "--");
	if (stands_at(*at, "[YG occupancy"))
		gc->kind = COLLECTION_REMARK;
	return (certain && **at != ']') || gc->failed || sighting->name_length ||
			       continues_collection(*at)
		       ? PARSED
		       : NOT_OURS;
}

/* GraalVM before 23, with -XX:+PrintGCTimeStamps: "[1234 msec: Full GC (" */
static enum outcome parse_timed_opening(struct sighting *sighting, struct log_line *line)
{
	int64_t ms;

	if (take(&sighting->at, "Full GC"))
		sighting->detail = COLLECTION_FULL;
	else if (!take(&sighting->at, "Incremental GC"))
		return NOT_OURS;
	if (find_number_before(sighting, &ms))
		line->stamp.uptime_ns = ms * NS_PER_MS;
	sighting->message = NULL;
	return parse_opening(sighting, line);
}

static bool take_times(const char **cursor, struct line_gc *gc)
{
	return take_duration(cursor, 9, &gc->user_ns) && take(cursor, " sys=") &&
	       take_duration(cursor, 9, &gc->sys_ns) && take(cursor, ", real=") &&
	       take_duration(cursor, 9, &gc->ns) && take(cursor, " secs]");
}

/* Those of a concurrent phase follow its two times, as in "0.1/0.2 secs] [Times: " */
static bool follows_concurrent_phase(const struct sighting *sighting)
{
	const char *at = sighting->message;

	if (!sighting_follows(sighting, at, " secs] "))
		return false;
	for (at -= strlen(" secs] "); at > sighting->floor && at[-1] != ' '; at--) {
		if (at[-1] == '/')
			return true;
	}
	return false;
}

static enum outcome parse_times(struct sighting *sighting, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	return take_times(&sighting->at, &line->gc) && !follows_concurrent_phase(sighting)
		       ? PARSED
		       : NOT_OURS;
}

static const char *look_back(const struct sighting *sighting, const char *from, size_t reach)
{
	return (size_t)(from - sighting->floor) > reach ? from - reach : sighting->floor;
}

/* The start of the word that ends at `end`. */
static const char *word_before(const struct sighting *sighting, const char *end)
{
	const char *limit = look_back(sighting, end, NAME_REACH);

	for (; end - limit >= (ptrdiff_t)sizeof(uint64_t); end -= sizeof(uint64_t)) {
		uint64_t word = load_word(end - sizeof(word));
		uint64_t stops = zero_bytes(word ^ EACH_BYTE(' ')) |
				 zero_bytes(word ^ EACH_BYTE('\n')) |
				 zero_bytes(word ^ EACH_BYTE(']'));

		if (stops)
			return end - __builtin_clzll(stops) / 8;
	}
	while (end > limit && end[-1] != ' ' && end[-1] != '\n' && end[-1] != ']')
		end--;
	return end;
}

/* A generation's figures follow its name and a colon. The whole heap's have no name. */
static bool is_named(const struct sighting *sighting, const char *figures)
{
	return sighting_follows(sighting, figures, ": ");
}

/* The whole heap's figures, where "[Metaspace: ...]" or the like stands between them and `end`. */
static bool find_heap_before(const struct sighting *sighting, const char *end, struct line_gc *gc)
{
	const char *limit = look_back(sighting, end, HEAP_REACH);

	for (const char *at = end; at > limit && at[-1] != '\n'; at--) {
		if (at[-1] != '-')
			continue;

		const char *figures = word_before(sighting, at);

		if (!is_named(sighting, figures) && take_heap(&figures, gc))
			return true;
	}
	return false;
}

/* What follows the opening bracket that `end` stands in, if that is near and has no other. */
static const char *name_of_bracket(const struct sighting *sighting, const char *end)
{
	const char *limit = look_back(sighting, end, NAME_REACH);

	for (const char *at = end; at > limit && at[-1] != ']' && at[-1] != '\n'; at--) {
		if (at[-1] == '[')
			return at;
	}
	return NULL;
}

static enum outcome parse_phase_named(const char *name, struct sighting *sighting,
				      struct log_line *line)
{
	const char *after_label = sighting->at;

	line->gc = LINE_GC_NONE;
	sighting->at = name;

	enum outcome outcome = syntax_parse_prefix(&phases, sighting, line);

	sighting->at = MAX(sighting->at, after_label);
	return outcome;
}

/* One of G1's "[NAME (ms): ...]" or "[NAME: 1.5 ms]". */
static enum outcome parse_g1_phase(struct sighting *sighting, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	return syntax_parse_prefix(&phases, sighting, line);
}

/* What stands before ", 0.25 secs]". */
static enum outcome parse_closing(struct sighting *sighting, struct log_line *line)
{
	const char *time = word_before(sighting, sighting->message), *at = time;
	struct line_gc *gc = &line->gc;

	if (!sighting_follows(sighting, time, ", "))
		return NOT_OURS;

	const char *end = time - strlen(", "), *figures = word_before(sighting, end);

	*gc = LINE_GC_NONE;
	if (is_digit(*figures) && end[-1] == ')' && is_named(sighting, figures)) {
		line->kind = LINE_GC_GENERATION;
		return PARSED;
	}
	if (!take_duration(&at, 9, &gc->ns) || at != sighting->message)
		return NOT_OURS;
	if (take_heap(&figures, gc) && figures == end)
		return PARSED;

	const char *name = name_of_bracket(sighting, end);

	if (name)
		return parse_phase_named(name, sighting, line);
	find_heap_before(sighting, end, gc);
	return PARSED;
}

/* A table comes between the heap's figures and the collection's time. */
static enum outcome parse_heap_before_table(struct sighting *sighting, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	return find_heap_before(sighting, sighting->message, &line->gc) ? PARSED : NOT_OURS;
}

static enum outcome parse_g1_heap(struct sighting *sighting, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	return take_heap(&sighting->at, &line->gc) && *sighting->at == ']' ? PARSED : NOT_OURS;
}

static enum outcome parse_workers(struct sighting *sighting, struct log_line *line)
{
	int64_t workers;

	if (!take_number(&sighting->at, &workers) || workers > INT32_MAX)
		return NOT_OURS;
	line->gc = LINE_GC_NONE;
	line->gc.workers = (int32_t)workers;
	return PARSED;
}

/* The rest of the line of flags, in which the collector's comes later. */
static enum outcome parse_max_heap_size(struct sighting *sighting, struct log_line *line)
{
	int64_t *bytes = &line->gc.capacity_bytes;

	if (!take_number(&sighting->at, bytes) || *sighting->at != ' ' || *bytes > LOG_SIZE_LIMIT)
		return NOT_OURS;

	const char *flags = sighting->at;

	sighting->at = memchr(flags, '\n', sighting->end - flags);
	for (const struct collector_names *names = collector_names; names->title; names++) {
		const char *flag =
			memmem(flags, sighting->at - flags, names->flag, strlen(names->flag));

		if (flag && flag[-1] == '+')
			sighting_name(sighting, flag, strlen(names->flag));
	}
	return PARSED;
}

const struct syntax gc_legacy_syntax[] = {
	{"[GC", "[GC", LINE_GC_BEGUN, parse_opening, COLLECTION_YOUNG},
	{"[Full GC", "[Ful", LINE_GC_BEGUN, parse_opening, COLLECTION_FULL},
	{" secs]", "ecs]", LINE_GC_ENDED, parse_closing, 0},
	{"[Times: user=", "[Tim", LINE_GC_CPU, parse_times, 0},
	{"(promotion failed)", "(pro", LINE_GC_FAILED, parse_gc_mark, 0},
	{"(concurrent mode failure)", "(con", LINE_GC_FAILED, parse_gc_mark, 0},
	{"After GC:", "Afte", LINE_GC_HEAP, parse_heap_before_table, 0},
	{"-XX:MaxHeapSize=", "Heap", LINE_SETTING, parse_max_heap_size, 0},
	/* G1 */
	{"(to-space ", "(to-", LINE_GC_FAILED, parse_gc_mark, 0},
	{" Heap: ", "Heap", LINE_GC_HEAP, parse_g1_heap, 0},
	{"ms, GC Workers: ", ", GC", LINE_GC_WORKERS, parse_workers, 0},
	{"      [", "   [", LINE_GC_PHASE, parse_g1_phase, 0},
	/* GraalVM */
	{"[Incremental GC", "[Inc", LINE_GC_BEGUN, parse_opening, COLLECTION_YOUNG},
	{" msec: ", "msec", LINE_GC_BEGUN, parse_timed_opening, COLLECTION_YOUNG},
	{0},
};
