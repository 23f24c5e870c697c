/*
 * G1 times each step of a young pause for each worker, with or without a log. Its G1GCPhaseTimes is
 * two pointers away from the heap, and is known by a run of pointers to small records, each with
 * the title that the log prints.
 */
#include <math.h>

#include "jvm/gc/internal.h"

#define HEAP_BYTES 3200
#define SHORTEST_RUN 12
#define MAX_WORKERS 1024
#define TITLE_BYTES 48
#define LONGEST_SECONDS 1e6

/* The start of a WorkerDataArray. From JDK 14 a short name comes before the title. */
struct worker_data {
	uint64_t seconds;
	uint32_t slots;
	uint64_t names[2];
};

enum use {
	PHASE,
	ALL_ROOTS,
	/*
	 * A root's own time may include the copying that it led to, so it only divides ALL_ROOTS.
	 */
	ONE_ROOT,
	USE_COUNT
};

/* The first whose text is in the title counts. A part of another step is left out. */
static const struct row {
	const char *text;
	uint8_t use, phase;
} rows[] = {
	{"Ext Root Scanning", ALL_ROOTS, GC_ROOTS},
	{"Thread Roots", ONE_ROOT, GC_THREAD_STACKS},
	{"StringTable Roots", ONE_ROOT, GC_WEAK_TABLES},
	{"CLDG Roots", ONE_ROOT, GC_ROOTS},
	{"SystemDictionary Roots", ONE_ROOT, GC_ROOTS},
	{"JNI Handles Roots", ONE_ROOT, GC_ROOTS},
	{"ObjectSynchronizer Roots", ONE_ROOT, GC_ROOTS},
	{" Global", ONE_ROOT, GC_ROOTS},
	{"Code Root Scan", PHASE, GC_ROOTS},
	{"Update RS", PHASE, GC_REMEMBERED_SET},
	{"Scan RS", PHASE, GC_REMEMBERED_SET},
	{"Remembered Sets", PHASE, GC_REMEMBERED_SET},
	{"Log Buffers", PHASE, GC_REMEMBERED_SET},
	{"Scan Heap Roots", PHASE, GC_REMEMBERED_SET},
	{"Redirty", PHASE, GC_REMEMBERED_SET},
	{"Object Copy", PHASE, GC_COPY},
	{"Termination (", PHASE, GC_IDLE},
	{"Ref (", PHASE, GC_REFERENCES},
	{" Weak", PHASE, GC_WEAK_TABLES},
	{"Remove Self Forwards", PHASE, GC_EVACUATION_FAILURE},
};

static int row_of(const char *title)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (strstr(title, rows[i].text))
			return (int)i;
	return -1;
}

/* Most titles are constants, but the JVM puts some together. */
static bool read_title(const struct search *search, uint64_t address, char title[TITLE_BYTES])
{
	return search_constant(search->jvm, address, title, TITLE_BYTES) ||
	       (search_may_follow(search, address) &&
		memory_string(search->jvm->memory, address, title, TITLE_BYTES));
}

static bool read_timer(const struct search *search, uint64_t address, struct g1_timer *timer)
{
	struct worker_data data;
	char title[TITLE_BYTES];

	if (!search_may_follow(search, address) ||
	    !memory_read(search->jvm->memory, address, &data, sizeof(data)) ||
	    !search_may_follow(search, data.seconds) || !data.slots || data.slots > MAX_WORKERS)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(data.names); i++) {
		int row = read_title(search, data.names[i], title) ? row_of(title) : -1;

		if (row >= 0) {
			*timer = (struct g1_timer){data.seconds, data.slots, (uint8_t)row};
			return true;
		}
	}
	return false;
}

/* The timer of all roots is among the first of the run, which starts near the object's top. */
static bool starts_like_phase_times(const struct search *search, const uint64_t *words)
{
	struct g1_timer timer;
	size_t run = 0, end = 0;

	for (; end < 3 * SHORTEST_RUN && run < SHORTEST_RUN; end++)
		run = search_may_follow(search, words[end]) ? run + 1 : 0;
	for (size_t i = end - run; run == SHORTEST_RUN && i < end; i++)
		if (read_timer(search, words[i], &timer) && rows[timer.row].use == ALL_ROOTS)
			return true;
	return false;
}

static bool is_phase_times(struct search *search, uint64_t address UNUSED, const uint64_t *words)
{
	struct collector *collector = search->context;
	struct g1_timer timer;

	if (!starts_like_phase_times(search, words))
		return false;
	for (size_t i = 0; i < SEARCH_WORDS; i++) {
		bool is_new = read_timer(search, words[i], &timer);

		vec_each(known, &collector->g1_timers)
			is_new = is_new && known->seconds != timer.seconds;
		if (is_new)
			*vec_push(&collector->g1_timers) = timer;
	}
	return true;
}

bool g1_timers_find(struct collector *collector)
{
	struct search search;

	search_begin(&search, collector->jvm);
	search.visit = is_phase_times;
	search.context = collector;

	bool found = search_from(
		&search, (struct address_range){collector->heap, collector->heap + HEAP_BYTES},
		SEARCH_WORDS);

	search_end(&search);
	return found;
}

/* The mean over the workers that took part, whose number is returned. The others' slots are -1. */
static int read_mean(struct memory memory, const struct g1_timer *timer, double *mean)
{
	double seconds[MAX_WORKERS], sum = 0;
	int workers = 0;

	if (!memory_read(memory, timer->seconds, seconds, timer->slots * sizeof(*seconds)))
		return 0;
	for (size_t i = 0; i < timer->slots; i++) {
		if (seconds[i] >= 0 && seconds[i] < LONGEST_SECONDS) {
			sum += seconds[i];
			workers++;
		}
	}
	*mean = workers ? sum / workers : 0;
	return workers;
}

bool g1_timers_read(const struct collector *collector, struct phase_times *times)
{
	struct memory memory = memory_cached(collector->jvm->memory);
	double seconds[USE_COUNT][GC_PHASE_COUNT] = {0}, named_roots = 0;

	vec_each(timer, &collector->g1_timers) {
		const struct row *row = &rows[timer->row];
		double mean = 0;
		int workers = read_mean(memory, timer, &mean);

		seconds[row->use][row->phase] += mean;
		named_roots += row->use == ONE_ROOT ? mean : 0;
		if (row->use == ALL_ROOTS)
			times->workers = workers;
		times->evacuation_failed |= row->phase == GC_EVACUATION_FAILURE && workers;
	}
	free(memory.cache);

	double all_roots = seconds[ALL_ROOTS][GC_ROOTS], total = all_roots;

	for (int phase = 0; phase < GC_PHASE_COUNT; phase++) {
		double root_share = named_roots ? seconds[ONE_ROOT][phase] / named_roots : 0;

		times->ns[phase] = llround((seconds[PHASE][phase] + all_roots * root_share) * 1e9);
		total += seconds[PHASE][phase];
	}
	if (!total)
		return false;
	times->busy_workers = busy_workers(times->workers, seconds[PHASE][GC_IDLE] / total);
	return true;
}
