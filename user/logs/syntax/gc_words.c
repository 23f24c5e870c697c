#include "logs/syntax/gc_words.h"

/* No cause, nor the name of any phase, is longer. */
#define WORDS_LIMIT 60

static int shift_of_unit(char unit)
{
	switch (unit) {
	case 'B':
		return 0;
	case 'K':
		return 10;
	case 'M':
		return 20;
	case 'G':
		return 30;
	default:
		return -1;
	}
}

bool take_size(const char **cursor, int64_t *bytes)
{
	const char *at = *cursor;
	int64_t whole, thousandths = 0;

	if (!take_digits(&at, 16, &whole))
		return false;
	if ((*at == '.' || *at == ',') && is_digit(at[1])) {
		at++;
		take_fraction(&at, 3, &thousandths);
	}

	int shift = shift_of_unit(*at);

	if (shift < 0 || whole >= LOG_SIZE_LIMIT >> shift)
		return false;
	*bytes = (whole << shift) + (thousandths << shift) / 1000;
	*cursor = at + 1;
	return true;
}

static bool take_capacity(const char **cursor, int64_t *bytes)
{
	return !take(cursor, "(") || (take_size(cursor, bytes) && take(cursor, ")"));
}

bool take_arrow(const char **cursor)
{
	return take(cursor, "->") || take(cursor, "-\\u003e") || take(cursor, "-&gt;");
}

bool take_heap(const char **cursor, struct line_gc *gc)
{
	const char *at = *cursor;
	int64_t before = NS_UNKNOWN, after, capacity = NS_UNKNOWN;

	if (!take_size(&at, &after) || !take_capacity(&at, &capacity))
		return false;
	if (take_arrow(&at)) {
		before = after;
		if (!take_size(&at, &after) || !take_capacity(&at, &capacity))
			return false;
	}
	gc->before_bytes = before;
	gc->after_bytes = after;
	gc->capacity_bytes = capacity;
	*cursor = at;
	return true;
}

/* How many of eight bytes come before the first parenthesis or newline. */
static unsigned bytes_before_parenthesis(const char *at)
{
	uint64_t word = load_word(at);

	return bytes_before(zero_bytes((word | EACH_BYTE(1)) ^ EACH_BYTE(')')) |
			    zero_bytes(word ^ EACH_BYTE('\n')));
}

bool take_parenthesis(const char **cursor, const char **inside, size_t *length)
{
	const char *start = *cursor + 1, *at = start;

	if (**cursor != '(')
		return false;
	for (int depth = 1; at - start <= WORDS_LIMIT;) {
		unsigned skipped = bytes_before_parenthesis(at);

		at += skipped;
		if (skipped == sizeof(uint64_t))
			continue;
		if (*at == '\n')
			return false;
		depth += *at++ == '(' ? 1 : -1;
		if (!depth) {
			*inside = start;
			*length = at - 1 - start;
			*cursor = at;
			return *length <= WORDS_LIMIT;
		}
	}
	return false;
}

/* Whether the words describe the pause, and so are not its cause. */
static bool apply_qualifier(const char *words, struct line_gc *gc)
{
	if (stands_at(words, "Mixed") || stands_at(words, "mixed") || stands_at(words, "partial")) {
		gc->kind = COLLECTION_MIXED;
		return true;
	}
	if (stands_at(words, "Evacuation Failure") || stands_at(words, "to-space")) {
		/* Regions that JNI code has pinned are left in place on purpose. */
		gc->failed = !stands_at(words, "Evacuation Failure: Pinned)");
		return true;
	}
	if (stands_at(words, "CMS Initial Mark"))
		gc->kind = COLLECTION_PHASE;
	else if (stands_at(words, "CMS Final Remark"))
		gc->kind = COLLECTION_REMARK;
	return stands_at(words, "Normal") || stands_at(words, "young") ||
	       stands_at(words, "Concurrent Start") || stands_at(words, "Concurrent End") ||
	       stands_at(words, "Prepare Mixed") || stands_at(words, "initial-mark");
}

void take_qualifiers(struct sighting *sighting, struct line_gc *gc)
{
	const char *words;
	size_t length;

	for (skip_spaces(&sighting->at); take_parenthesis(&sighting->at, &words, &length);
	     skip_spaces(&sighting->at)) {
		if (!apply_qualifier(words, gc) && !sighting->name_length)
			sighting_name(sighting, words, length);
	}
}

const struct collector_names collector_names[] = {
	{"G1", "UseG1GC"},
	{"Parallel", "UseParallelGC"},
	{"Serial", "UseSerialGC"},
	{"Concurrent Mark Sweep", "UseConcMarkSweepGC"},
	{"The Z Garbage Collector", "UseZGC"},
	{"Shenandoah", "UseShenandoahGC"},
	{0},
};

enum outcome parse_gc_mark(struct sighting *sighting UNUSED, struct log_line *line)
{
	line->gc = LINE_GC_NONE;
	return PARSED;
}

/* "(ms): Min: 1.0, Avg: 2.0, ...", or a lone worker's "(ms): 2.0]" */
static enum outcome parse_workers_time(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	int64_t least_ns;

	line->gc.phase = sighting->detail;
	skip_spaces(at);
	if (!take(at, "Min:"))
		return take_duration(at, 6, &line->gc.ns) && **at == ']' ? PARSED : NOT_OURS;
	skip_spaces(at);
	if (!take_duration(at, 6, &least_ns) || !take(at, ", Avg:"))
		return NOT_OURS;
	skip_spaces(at);
	return take_duration(at, 6, &line->gc.ns) && **at == ',' ? PARSED : NOT_OURS;
}

/* The rest of its name, perhaps a count of references, and "1.5ms", "1.5 ms" or "0.0015 secs". */
static enum outcome parse_time(struct sighting *sighting, struct log_line *line)
{
	const char *at = sighting->at;
	int64_t count;

	line->gc.phase = sighting->detail;
	while (!is_digit(*at)) {
		if (*at == '\n' || *at == '[' || at++ - sighting->at > WORDS_LIMIT)
			return NOT_OURS;
	}
	for (const char *next = at; take_number(&next, &count) && take(&next, " refs, ");)
		at = next;
	sighting->at = at;
	if (!take_duration(&sighting->at, 6, &line->gc.ns))
		return NOT_OURS;
	if (take(&sighting->at, "ms") || take(&sighting->at, " ms"))
		return PARSED;
	return take(&sighting->at, " secs") && take_duration(&at, 9, &line->gc.ns) ? PARSED
										   : NOT_OURS;
}

#define BY_WORKERS(name, phase)                                               \
	{                                                                     \
		name " (ms):", NULL, LINE_GC_PHASE, parse_workers_time, phase \
	}
#define TIMED(name, phase)                                   \
	{                                                    \
		name, NULL, LINE_GC_PHASE, parse_time, phase \
	}

/* G1's "Evacuate Collection Set" is not here: it may be copying, or any kind of root. */
const struct syntax gc_phase_syntax[] = {
	BY_WORKERS("Object Copy", GC_COPY),
	BY_WORKERS("Ext Root Scanning", GC_ROOTS),
	BY_WORKERS("Code Root Scan", GC_ROOTS),
	BY_WORKERS("Code Root Scanning", GC_ROOTS),
	BY_WORKERS("Thread Roots", GC_THREAD_STACKS),
	BY_WORKERS("Update RS", GC_REMEMBERED_SET),
	BY_WORKERS("Scan RS", GC_REMEMBERED_SET),
	BY_WORKERS("Scan Heap Roots", GC_REMEMBERED_SET),
	BY_WORKERS("Termination", GC_IDLE),
	TIMED("Merge Heap Roots:", GC_REMEMBERED_SET),
	TIMED("Evacuation Failure:", GC_EVACUATION_FAILURE),
	TIMED("Phase 1: Mark", GC_MARK),
	TIMED("Marking Phase", GC_MARK),
	TIMED("Finalize Marking", GC_MARK),
	TIMED("Rescan (parallel)", GC_MARK),
	TIMED("Phase 2: ", GC_COMPACT),
	TIMED("Phase 3: ", GC_COMPACT),
	TIMED("Phase 4: ", GC_COMPACT),
	TIMED("Forward ", GC_COMPACT),
	TIMED("Adjust Roots", GC_COMPACT),
	TIMED("Adjust Pointers", GC_COMPACT),
	TIMED("Compaction Phase", GC_COMPACT),
	TIMED("SoftReference, ", GC_REFERENCES),
	TIMED("WeakReference, ", GC_REFERENCES),
	TIMED("FinalReference, ", GC_REFERENCES),
	TIMED("PhantomReference, ", GC_REFERENCES),
	TIMED("Reference Processing", GC_REFERENCES | WHOLE_PHASE),
	TIMED("Ref Proc:", GC_REFERENCES | WHOLE_PHASE),
	TIMED("GC ref-proc, ", GC_REFERENCES | WHOLE_PHASE),
	TIMED("weak refs processing, ", GC_REFERENCES | WHOLE_PHASE),
	TIMED("Weak Processing", GC_WEAK_TABLES | WHOLE_PHASE),
	TIMED("scrub s", GC_WEAK_TABLES),
	TIMED("Class Unloading", GC_CLASS_UNLOADING | WHOLE_PHASE),
	TIMED("class unloading, ", GC_CLASS_UNLOADING),
	TIMED("Unloading, ", GC_CLASS_UNLOADING),
	{0},
};
