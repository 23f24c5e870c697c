/* HotSpot's messages about threads that wait for memory, or for JNI critical regions. */
#include "logs/syntax/stalls.h"

#include "logs/syntax/gc_words.h"

/* A compiler's, a collector's or the VM's own thread holds no application up. */
static bool is_of_the_jvm(const char *thread)
{
	static const char *const names[] = {
		"ZWorker",	     "XWorker",		  "ZDriver",	   "XDriver",
		"ZDirector",	     "RuntimeWorker",	  "VM Thread",	   "Service Thread",
		"C1 CompilerThread", "C2 CompilerThread", "Unknown thread"};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (*thread == *names[i] && starts_with(thread, names[i]))
			return true;
	}
	return false;
}

/* ZGC: "THREAD) 1.5ms". The name may hold anything, so the line is read from its end. */
static enum outcome parse_stall(struct sighting *sighting, struct log_line *line)
{
	const char *name = sighting->at;
	const char *end = memchr(name, '\n', MIN(sighting->end - name, 2 * LOG_NAME_LIMIT));

	line->stall.heap_wait = sighting->detail;
	for (const char *close; end && (close = memrchr(name, ')', end - name)); end = close) {
		sighting->at = close;
		if (take(&sighting->at, ") ") && take_duration(&sighting->at, 6, &line->stall.ns) &&
		    take(&sighting->at, "ms")) {
			sighting_name(sighting, name, close - name);
			return is_of_the_jvm(name) ? NOT_OURS : PARSED;
		}
	}
	return NOT_OURS; /* at trace level, its begin has a line too */
}

/*
 * Shenandoah, after each cycle: "53 of   100 ms ( 53.0%): THREAD". It is the sum of that thread's
 * short waits, and nothing else shows them. The lines of totals have "<total>" or the like.
 */
static enum outcome parse_pacing(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;
	int64_t ms, share;

	if (!find_number_before(sighting, &ms))
		return NOT_OURS;
	while (sighting_follows(sighting, sighting->message, " "))
		sighting->message--;
	if (!sighting_follows(sighting, sighting->message, " of"))
		return NOT_OURS;
	sighting->message -= strlen(" of");
	skip_spaces(at);
	if (!find_number_before(sighting, &ms) || !take_decimal(at, 0, &share) ||
	    !take(at, "%): ") || **at == '<' || !take_bare_name(sighting, "\"\\\r\n"))
		return NOT_OURS;
	line->stall = (struct line_stall){ms * NS_PER_MS, HEAP_WAIT_PACING};
	return is_of_the_jvm(sighting->name) ? NOT_OURS : PARSED;
}

static bool take_thread_name(struct sighting *sighting)
{
	return take(&sighting->at, " Thread ") && take_quote(&sighting->at) &&
	       take_quoted_name(sighting);
}

/*
 * JDK 25 and later: '12ms. Thread "NAME"'. A thread that is blocked to enter a region is left out:
 * it waits for this one, or for the collection itself.
 */
static enum outcome parse_blocked(struct sighting *sighting, struct log_line *line)
{
	const char **at = &sighting->at;

	line->stall.heap_wait = HEAP_WAIT_NONE;
	return take_duration(at, 6, &line->stall.ns) && take(at, "ms.") &&
			       take_thread_name(sighting)
		       ? PARSED
		       : DAMAGED;
}

/* Where no thread is in a region any more, the wait is only for the collection that follows. */
static enum outcome parse_count_of_holders(struct sighting *sighting, struct log_line *line)
{
	line->stall = (struct line_stall){0, HEAP_WAIT_NONE};
	take(&sighting->at, ",");
	return line->kind == LINE_STALL_BEGUN && take(&sighting->at, " 0 locked") ? NOT_OURS
										  : PARSED;
}

/* JDK 9 to 24 name the thread after the message. */
static enum outcome parse_named_after(struct sighting *sighting, struct log_line *line)
{
	return take_thread_name(sighting) ? parse_count_of_holders(sighting, line) : DAMAGED;
}

/* JDK 8 names it in the middle: '[Allocation failed. ]Thread "NAME" is ...' */
static enum outcome parse_named_before(struct sighting *sighting, struct log_line *line)
{
	const char *end = sighting->message;
	const char *newline = memrchr(sighting->floor, '\n', end - sighting->floor);
	const char *start = newline ? newline + 1 : sighting->floor;
	const char *thread = memmem(start, end - start, "Thread \"", strlen("Thread \""));

	if (!thread)
		return NOT_OURS;

	const char *name = thread + strlen("Thread \"");

	sighting_name(sighting, name, end - name);
	sighting->message = thread;
	if (sighting_follows(sighting, thread, "Allocation failed. "))
		sighting->message -= strlen("Allocation failed. ");
	return parse_count_of_holders(sighting, line);
}

const struct syntax stall_syntax[] = {
	{"Allocation Stall (", "Stal", LINE_STALL, parse_stall, HEAP_WAIT_ALLOCATION},
	{"Relocation Stall (", "Stal", LINE_STALL, parse_stall, HEAP_WAIT_RELOCATION},
	{"JNI Critical Stall (", "Stal", LINE_STALL, parse_stall, HEAP_WAIT_NONE},
	{" ms (", "ms (", LINE_STALL, parse_pacing, 0},
	{"Thread blocked to start GC. Resumed after ", "Thre", LINE_STALL, parse_blocked, 0},
	{"Thread stalled by JNI critical section.", "JNI ", LINE_STALL_BEGUN, parse_named_after, 0},
	{"\" is stalled by JNI critical section", "JNI ", LINE_STALL_BEGUN, parse_named_before, 0},
	{"Performing GC after exiting critical section.", "Perf", LINE_STALLS_ENDED,
	 parse_named_after, 0},
	{"\" is performing GC after exiting critical", "GC a", LINE_STALLS_ENDED,
	 parse_named_before, 0},
	{0},
};
