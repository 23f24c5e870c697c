/*
 * Parallel and Serial append each named step to a list, for JFR, whether or not that is on. The
 * list stays until the next collection of its kind, and is known by its first name.
 */
#include "jvm/gc/internal.h"

#define FIRST_NAME "GC Pause"
#define MAX_STEPS 128
#define MAX_DEPTH 8
#define NAME_BYTES 48
/* Serial's timers are allocated, and the list is among their first words. */
#define TIMER_WORDS 12

/* A GCPhase from JDK 11 on, in a build with JFR. Each time has two words, the first in ns. */
struct step {
	uint64_t name;
	uint32_t depth;
	int64_t start[2], end[2];
	uint32_t type;
};

/* The first whose text is in the name counts. Any other step belongs to the one that holds it. */
static const struct row {
	const char *text;
	uint8_t phase;
} rows[] = {
	{"Reference Processing", GC_REFERENCES},
	{"ReferencesPhase", GC_REFERENCES},
	{"Notify", GC_REFERENCES},
	{"Weak Processing", GC_WEAK_TABLES},
	{"String Table", GC_WEAK_TABLES},
	{"Symbol Table", GC_WEAK_TABLES},
	{"Class Unloading", GC_CLASS_UNLOADING},
	{"Mark", GC_MARK},
	{"Phase 2", GC_COMPACT},
	{"Phase 3", GC_COMPACT},
	{"Phase 4", GC_COMPACT},
	{"Summary", GC_COMPACT},
	{"Forward", GC_COMPACT},
	{"Adjust", GC_COMPACT},
	{"Compact", GC_COMPACT},
};

static uint8_t phase_of(const char *name, uint8_t outer)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (strstr(name, rows[i].text))
			return rows[i].phase;
	return outer;
}

/* Each step's time goes to its own phase, and is taken from that of the step that holds it. */
static bool add_steps(const struct jvm *jvm, const struct step *steps, size_t count,
		      struct phase_times *times)
{
	uint8_t phases[MAX_DEPTH] = {GC_OTHER};
	char name[NAME_BYTES];

	search_constant(jvm, steps->name, name, sizeof(name));
	if (strcmp(name, FIRST_NAME) || steps->depth || steps->start[0] <= 0)
		return false;
	for (const struct step *step = steps + 1; step < steps + count; step++) {
		if (!step->depth || step->depth >= MAX_DEPTH || step->depth > step[-1].depth + 1 ||
		    step->start[0] < steps->start[0] || step->end[0] < step->start[0] ||
		    step->end[0] > MIN(steps->end[0], (int64_t)MEMORY_LIMIT / MAX_STEPS) ||
		    !search_constant(jvm, step->name, name, sizeof(name)))
			return false;

		uint8_t outer = phases[step->depth - 1];

		phases[step->depth] = phase_of(name, outer);
		times->ns[phases[step->depth]] += step->end[0] - step->start[0];
		times->ns[outer] -= step->end[0] - step->start[0];
	}
	times->ns[GC_OTHER] = 0;
	return count > 1;
}

static bool read_list(const struct jvm *jvm, uint64_t list, struct phase_times *times)
{
	uint32_t count = memory_int(jvm->memory, list + jvm->vm.array_length);
	struct step steps[MAX_STEPS];

	return count && count <= MAX_STEPS &&
	       memory_read(jvm->memory, memory_word(jvm->memory, list + jvm->vm.array_data), steps,
			   count * sizeof(*steps)) &&
	       add_steps(jvm, steps, count, times);
}

struct wanted {
	struct collector *collector;
	enum manager manager;
};

/* Only a full collection marks. */
static bool is_phase_list(struct search *search, uint64_t address, const uint64_t *words)
{
	const struct wanted *wanted = search->context;
	struct phase_times times = {0};
	uint32_t count;

	if (!search_array_items(search, words, &count) ||
	    !read_list(search->jvm, address, &times) ||
	    (times.ns[GC_MARK] ? MANAGER_FULL : MANAGER_YOUNG) != wanted->manager)
		return false;
	wanted->collector->phase_lists[wanted->manager] = address;
	return true;
}

bool phase_list_find(struct collector *collector, enum manager manager)
{
	bool is_serial = collector->layout.type == COLLECTOR_SERIAL;
	struct search search;

	/* JDK 8 lays its steps out otherwise, and Serial names none in a young collection. */
	if (collector->jvm->info.feature == 8 || (is_serial && manager == MANAGER_YOUNG))
		return false;
	search_begin(&search, collector->jvm);
	search.visit = is_phase_list;
	search.context = &(struct wanted){collector, manager};

	bool found =
		search_from(&search, search_variables(collector->jvm), is_serial ? TIMER_WORDS : 0);

	search_end(&search);
	return found;
}

bool phase_list_read(const struct collector *collector, enum manager manager,
		     struct phase_times *times)
{
	return read_list(collector->jvm, collector->phase_lists[manager], times);
}
