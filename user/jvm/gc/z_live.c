/*
 * The size that ZGC's log calls "Live". What a cycle leaves says little: an application that is
 * stalled refills the heap as fast as the cycle frees it.
 */
#include "jvm/gc/internal.h"
#include "jvm/hotspot/mangled.h"

#define GENERATION_BYTES (64 << 10)

/* With one generation it is in a variable, which JDK 11 orders in its own way. */
#define LIVE_WORD 3
#define OLD_LIVE_WORD 5
#define OLD_VARIABLE_BYTES 56

/* The heap at one instant of a cycle, and one generation's part of it. */
struct z_moment {
	uint64_t capacity, free, used, own;
};

/* With two generations, each ZGeneration has this somewhere. */
struct z_statistics {
	struct z_moment start;
	uint64_t soft_max;
	struct z_moment mark_start;
	uint64_t stalls;
	struct z_moment mark_end;
	uint64_t live;
};

static bool adds_up(const struct z_moment *at, uint64_t whole)
{
	return at->free + at->used == whole && at->own <= at->used && at->used &&
	       at->used <= at->capacity && at->capacity <= whole;
}

static uint64_t find_in_generation(const struct collector *collector, const char *symbol)
{
	struct jvm *jvm = collector->jvm;
	uint64_t generation = memory_word(jvm->memory, jvm_symbol(jvm, symbol)), found = 0;
	uint64_t whole = collector->layout.heap_max_bytes;
	struct memory memory = memory_cached(jvm->memory);
	struct z_statistics at;

	for (uint64_t offset = 0; generation && !found && offset < GENERATION_BYTES; offset += 8)
		if (memory_read(memory, generation + offset, &at, sizeof(at)) &&
		    adds_up(&at.start, whole) && adds_up(&at.mark_start, whole) &&
		    adds_up(&at.mark_end, whole))
			found = generation + offset + offsetof(struct z_statistics, live);
	free(memory.cache);
	return found;
}

static uint64_t find_variable(struct jvm *jvm)
{
	uint64_t size = 0;
	uint64_t variable = library_symbol(jvm->library, X_AT_MARK_END, &size)
				    ?: library_symbol(jvm->library, Z_AT_MARK_END, &size);
	uint64_t word = size == OLD_VARIABLE_BYTES ? OLD_LIVE_WORD : LIVE_WORD;

	return variable ? jvm->bias + variable + word * sizeof(uint64_t) : 0;
}

/* A generation's figures are zeros until it has been marked, as the old one is in a major cycle. */
static uint64_t find(struct collector *collector, enum manager generation)
{
	struct collection_stat major;

	if (!collector->layout.last_stat[MANAGER_FULL])
		return generation == MANAGER_YOUNG ? find_variable(collector->jvm) : 0;
	if (generation == MANAGER_YOUNG)
		return find_in_generation(collector, Z_YOUNG_GENERATION);
	if (collector_last_stat(collector, MANAGER_FULL, &major) && major.number)
		return find_in_generation(collector, Z_OLD_GENERATION);
	collector->searches[generation]--;
	return 0;
}

int64_t collector_live_bytes(struct collector *collector)
{
	struct memory memory = collector->jvm->memory;
	uint64_t *at = collector->z_live, whole = collector->layout.heap_max_bytes;

	if (collector->layout.type != COLLECTOR_Z)
		return 0;
	for (int generation = 0; generation < MANAGER_COUNT; generation++) {
		if (!at[generation] && collector->searches[generation] < MAX_SEARCHES) {
			collector->searches[generation]++;
			at[generation] = find(collector, generation);
		}
	}

	/* The generations lie side by side, so a search that misses its own finds the other's. */
	if (at[MANAGER_FULL] == at[MANAGER_YOUNG])
		at[MANAGER_FULL] = 0;

	uint64_t young = memory_word(memory, at[MANAGER_YOUNG]);
	uint64_t old = memory_word(memory, at[MANAGER_FULL]);

	/* What was promoted between the two markings is in both. */
	return at[MANAGER_YOUNG] && young <= whole && old <= whole
		       ? (int64_t)MIN(young + old, whole)
		       : 0;
}
