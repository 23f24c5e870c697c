/*
 * The memory managers behind GarbageCollectorMXBean. Every collector keeps them up to date, whether
 * or not anyone asks. vmStructs does not describe them, so they are known by their shape: a manager
 * has two GCStatInfo with a lock between them, and swaps the two as a collection ends.
 */
#include "bpf/shared/gc_stat.h"
#include "jvm/gc/internal.h"
#include "jvm/hotspot/mangled.h"

#define MAX_MANAGERS 8
#define MAX_POOLS 16

/* A manager's words: its vtable, room for ten pools, their number, from JDK 11 its name, ... */
enum {
	POOL_COUNT_WORD = 11,
	NAME_WORD,
	MANAGER_WORDS = 24
};
/* From the last collection's GCStatInfo to that of the one under way. */
#define CURRENT_STAT_WORDS 2

static bool read_stat(const struct jvm *jvm, uint64_t address, struct gc_stat_info *stat)
{
	return memory_read(jvm->memory, address, stat, sizeof(*stat));
}

/* How many pools the JVM has, or 0 if this is no GCStatInfo. */
static uint32_t pools_in_stat(const struct search *search, uint64_t address)
{
	struct gc_stat_info stat;

	return search_may_follow(search, address) && read_stat(search->jvm, address, &stat) &&
			       search_may_follow(search, stat.before) &&
			       search_may_follow(search, stat.after) && stat.pool_count <= MAX_POOLS
		       ? stat.pool_count
		       : 0;
}

/* The heap's pools are the last that the JVM makes, and one of its managers has them all. */
static void consider(const struct search *search, uint64_t manager, struct collector_layout *layout)
{
	uint64_t words[MANAGER_WORDS];
	char name[32];

	if (!search_may_follow(search, manager) ||
	    !memory_read(search->jvm->memory, manager, words, sizeof(words)))
		return;
	search_constant(search->jvm, words[NAME_WORD], name, sizeof(name));

	uint32_t own = (uint32_t)words[POOL_COUNT_WORD];
	uint64_t *slot = &layout->last_stat[layout->last_stat[MANAGER_YOUNG] != 0];

	if (*slot || !own || own > MAX_HEAP_POOLS || strstr(name, "Pauses"))
		return;
	for (size_t i = NAME_WORD; i + CURRENT_STAT_WORDS < MANAGER_WORDS; i++) {
		uint32_t all = pools_in_stat(search, words[i]);

		if (all > own && all == pools_in_stat(search, words[i + CURRENT_STAT_WORDS])) {
			*slot = manager + i * sizeof(*words);
			layout->pool_count = MAX(layout->pool_count, own);
			layout->first_pool = all - layout->pool_count;
			return;
		}
	}
}

static bool is_list_of_managers(struct search *search, uint64_t address UNUSED,
				const uint64_t *words)
{
	struct collector_layout *layout = search->context, found = *layout;
	uint64_t managers[MAX_MANAGERS];
	uint32_t count;
	uint64_t items = search_array_items(search, words, &count);

	if (!items || count > MAX_MANAGERS ||
	    !memory_read(search->jvm->memory, items, managers, count * sizeof(*managers)))
		return false;
	for (size_t i = 0; i < count; i++)
		consider(search, managers[i], &found);
	if (!found.last_stat[collector_is_concurrent(layout) ? MANAGER_YOUNG : MANAGER_FULL])
		return false;
	*layout = found;
	return true;
}

void managers_find(struct collector *collector)
{
	uint64_t list = jvm_symbol(collector->jvm, MEMORY_MANAGERS);
	struct address_range variable = {list, list + sizeof(list)};
	struct search search;

	search_begin(&search, collector->jvm);
	search.visit = is_list_of_managers;
	search.context = &collector->layout;
	search_from(&search, list ? variable : search_variables(collector->jvm), 0);
	search_end(&search);
}

static bool read_heap(const struct collector *collector, uint64_t usages, uint64_t *sum,
		      uint64_t *eden)
{
	const struct collector_layout *layout = &collector->layout;
	struct memory_usage pools[MAX_HEAP_POOLS] = {0};
	bool was_read =
		memory_read(collector->jvm->memory, usages + layout->first_pool * sizeof(*pools),
			    pools, layout->pool_count * sizeof(*pools));

	*eden = pools[0].used;
	*sum = pools[0].used + pools[1].used + pools[2].used;
	return was_read;
}

bool collector_last_stat(struct collector *collector, enum manager manager,
			 struct collection_stat *stat)
{
	const struct jvm *jvm = collector->jvm;
	uint64_t last = memory_word(jvm->memory, collector->layout.last_stat[manager]);
	struct gc_stat_info info;

	if (!read_stat(jvm, last, &info))
		return false;
	stat->number = info.number;
	/* The number is cleared first, once the next collection has ended. */
	return read_heap(collector, info.before, &stat->before_bytes, &stat->eden_after_bytes) &&
	       read_heap(collector, info.after, &stat->after_bytes, &stat->eden_after_bytes) &&
	       memory_word(jvm->memory, last) == info.number;
}

bool manager_is_at_rest_after(const struct collector *collector, enum manager manager,
			      uint64_t number)
{
	struct memory memory = collector->jvm->memory;
	uint64_t last = collector->layout.last_stat[manager];
	uint64_t current = last + CURRENT_STAT_WORDS * sizeof(uint64_t);

	return !memory_word(memory, memory_word(memory, current)) &&
	       memory_word(memory, memory_word(memory, last)) == number;
}
