/* Finds HotSpot's safepoint code in a libjvm.so that has no symbols for it. */
#pragma once

#include "jvm/elf/elf_file.h"

struct recovered_symbol {
	const char *name; /* from hotspot_symbols.h */
	uint64_t address;
};

typedef VEC(struct recovered_symbol) recovered_symbols;

/* Adds what has exactly one answer. Every function is the start of one in the unwind tables. */
void stripped_recover(const struct elf_file *elf, recovered_symbols *symbols);
