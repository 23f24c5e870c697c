/* The performance counters that jstat shows, read where the JVM keeps them. */
#include "jvm/internal.h"

#define MAX_COUNTER_BYTES (2 << 20) /* the most that -XX:PerfDataMemorySize allows */
#define FIRST_ENTRY_FIELD 24

/* The layout is that of the hsperfdata file, which tools of other versions must read too. */
struct counter_entry {
	uint32_t length, name_offset, vector_length;
	uint8_t type, flags, units, variability;
	uint32_t data_offset;
};

static bool is_number_or_text(const struct counter_entry *entry)
{
	return entry->type == (entry->vector_length ? 'B' : 'J');
}

static void index_entries(struct table *offsets, const char *bytes, size_t size)
{
	struct counter_entry entry;
	uint32_t first;

	if (size < FIRST_ENTRY_FIELD + sizeof(first))
		return;
	memcpy(&first, bytes + FIRST_ENTRY_FIELD, sizeof(first));
	for (size_t at = first; at + sizeof(entry) <= size; at += entry.length) {
		memcpy(&entry, bytes + at, sizeof(entry));
		if (entry.length < sizeof(entry) || entry.length > size - at ||
		    entry.name_offset >= entry.length)
			return;

		const char *name = bytes + at + entry.name_offset;

		if (is_number_or_text(&entry) && entry.data_offset &&
		    entry.data_offset <= entry.length - sizeof(int64_t) &&
		    memchr(name, 0, entry.length - entry.name_offset))
			table_put(offsets, table_key(name, 0),
				  (void *)(at +
					   entry.data_offset)); // NOLINT(performance-no-int-to-ptr)
	}
}

/* Counters are only ever added, at the top. */
static void index_counters(struct jvm *jvm, uint64_t start)
{
	uint64_t size = memory_word(jvm->memory, jvm->vm.perf_top) - start;

	if (size == jvm->counters_indexed || size > MAX_COUNTER_BYTES)
		return;

	char *bytes = xreallocarray(NULL, size, 1);

	table_free(&jvm->counters, NULL);
	if (memory_read(jvm->memory, start, bytes, size))
		index_entries(&jvm->counters, bytes, size);
	/* While the VM starts, the top entry may be only half written. */
	jvm->counters_indexed = jvm->is_up ? size : 0;
	free(bytes);
}

uint64_t jvm_counter_address(struct jvm *jvm, const char *name)
{
	if (!jvm->counters_start)
		jvm->counters_start = memory_word(jvm->memory, jvm->vm.perf_start);

	uint64_t start = jvm->counters_start;
	uint64_t key = table_key(name, 0);

	if (!start)
		return 0;
	if (!table_get(&jvm->counters, key))
		index_counters(jvm, start);

	uintptr_t offset = (uintptr_t)table_get(&jvm->counters, key);

	return offset ? start + offset : 0;
}

bool jvm_counter(struct jvm *jvm, const char *name, int64_t *value)
{
	return memory_read(jvm->memory, jvm_counter_address(jvm, name), value, sizeof(*value));
}

bool jvm_counter_in(const void *copy, size_t size, const char *name, int64_t *value)
{
	struct table offsets = {0};

	index_entries(&offsets, copy, size);

	uintptr_t offset = (uintptr_t)table_get(&offsets, table_key(name, 0));

	if (offset)
		memcpy(value, (const char *)copy + offset, sizeof(*value));
	table_free(&offsets, NULL);
	return offset;
}
