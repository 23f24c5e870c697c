/*
 * Finds an object of the VM that neither a symbol nor vmStructs leads to, by following whatever
 * looks like a pointer. It reads only anonymous memory: a mapped file could block the read while
 * that holds the JVM's mmap_lock.
 */
#pragma once

#include "jvm/internal.h"

/* So much of each object is looked at. */
#define SEARCH_WORDS 256

struct address_range {
	uint64_t start, end;
};

struct search {
	struct jvm *jvm;
	VEC(struct address_range) anonymous;
	struct table seen;
	/* Is shown each object's first words, zeros past what can be read. True ends the search. */
	bool (*visit)(struct search *search, uint64_t address, const uint64_t *words);
	void *context;
};

void search_begin(struct search *search, struct jvm *jvm);
void search_end(struct search *search);
/* Whether this word may point to something that the VM has allocated. */
bool search_may_follow(const struct search *search, uint64_t word);

/*
 * Visits what the words in `roots` point to and, with `onward_words`, also what so many first
 * words of each of those point to. Returns whether `visit` ended it.
 */
bool search_from(struct search *search, struct address_range roots, size_t onward_words);
/* The variables of libjvm.so that start as zeros. */
struct address_range search_variables(const struct jvm *jvm);

/* Where a GrowableArray with these first words keeps its items, or 0. */
uint64_t search_array_items(const struct search *search, const uint64_t *words, uint32_t *length);
/* Reads a string constant of libjvm.so. Anything else gives false and an empty string. */
bool search_constant(const struct jvm *jvm, uint64_t address, char *text, size_t size);
