/*
 * A hash table from 64-bit keys to pointers that are not NULL. Zero-initialise one to start.
 * Its order depends only on the keys, so a replay walks it as the live run did.
 */
#pragma once

#include "base/util.h"

struct table_slot {
	uint64_t key;
	void *value;
};

struct table {
	struct table_slot *slots;
	size_t count, capacity;
};

void *table_get(const struct table *table, uint64_t key);
/* Returns the value that it replaced, or NULL. */
void *table_put(struct table *table, uint64_t key, void *value);
/* Returns the value that it removed, or NULL. Not while walking the table. */
void *table_remove(struct table *table, uint64_t key);
/* Calls free_value, unless NULL, on each value. The table can be used again. */
void table_free(struct table *table, void (*free_value)(void *));

/* A key for a text, which may be NULL. Chain calls through `seed` for a key of several parts. */
uint64_t table_key(const char *text, uint64_t seed);

struct table_slot *table_next(const struct table *table, const struct table_slot *after);

#define table_each(slot, table)                                       \
	for (struct table_slot *slot = table_next(table, NULL); slot; \
	     (slot) = table_next(table, slot))
