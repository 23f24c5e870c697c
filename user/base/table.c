#include "base/table.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t value)
{
	__uint128_t product = (__uint128_t)value * 0x9e3779b97f4a7c15U;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static size_t home(const struct table *table, uint64_t key)
{
	return mix(key) & (table->capacity - 1);
}

static struct table_slot *find(const struct table *table, uint64_t key)
{
	size_t index = home(table, key);

	while (table->slots[index].value && table->slots[index].key != key)
		index = (index + 1) & (table->capacity - 1);
	return &table->slots[index];
}

void *table_get(const struct table *table, uint64_t key)
{
	return table->count ? find(table, key)->value : NULL;
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->capacity = MAX(2 * old.capacity, 8);
	table->slots = xcalloc(table->capacity, sizeof(*table->slots));
	table_each(slot, &old)
		*find(table, slot->key) = *slot;
	free(old.slots);
}

NOINLINE void *table_put(struct table *table, uint64_t key, void *value)
{
	if (2 * table->count >= table->capacity)
		grow(table);

	struct table_slot *slot = find(table, key);
	void *replaced = slot->value;

	table->count += !replaced;
	*slot = (struct table_slot){key, value};
	return replaced;
}

void *table_remove(struct table *table, uint64_t key)
{
	void *removed = table_get(table, key);
	size_t mask = table->capacity - 1;

	if (!removed)
		return NULL;

	size_t hole = find(table, key) - table->slots;

	/* Close the hole with each later entry that had to step over it. */
	for (size_t next = (hole + 1) & mask; table->slots[next].value; next = (next + 1) & mask) {
		if (((next - home(table, table->slots[next].key)) & mask) >=
		    ((next - hole) & mask)) {
			table->slots[hole] = table->slots[next];
			hole = next;
		}
	}
	table->slots[hole].value = NULL;
	table->count--;
	return removed;
}

void table_free(struct table *table, void (*free_value)(void *))
{
	if (free_value)
		table_each(slot, table)
			free_value(slot->value);
	free(table->slots);
	*table = (struct table){0};
}

uint64_t table_key(const char *text, uint64_t seed)
{
	size_t length = text ? strlen(text) : 0;
	uint64_t key = mix(seed + 1) ^ length;
	uint64_t word = 0;

	if (length < sizeof(word)) {
		while (length--)
			word = word << 8 | (unsigned char)*text++;
		return mix(key ^ word);
	}
	for (; length > sizeof(word); length -= sizeof(word), text += sizeof(word))
		key = mix(key ^ load_word(text));
	/* The last word overlaps the one before. */
	return mix(key ^ load_word(text + length - sizeof(word)));
}

struct table_slot *table_next(const struct table *table, const struct table_slot *after)
{
	for (size_t i = after ? after - table->slots + 1 : 0; i < table->capacity; i++)
		if (table->slots[i].value)
			return &table->slots[i];
	return NULL;
}
