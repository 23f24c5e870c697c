/* One symbol table of an ELF file. Names stay in the file; small indexes are made when needed. */
#pragma once

#include "jvm/elf/elf_file.h"

#define SYMBOL_NAME_SIZE 512

struct symbol_place {
	uint32_t address, index;
};

struct symbols {
	int fd; /* borrowed */
	uint64_t entries, names;
	uint32_t count;
	uint16_t *name_keys;		    /* for each entry, a hash of how its name starts */
	VEC(struct symbol_place) functions; /* by address */
};

/* `section` is ".symtab" or ".dynsym". Without it the table is empty, and this returns false. */
bool symbols_init(struct symbols *symbols, const struct elf_file *elf, const char *section);
/* Frees the indexes. The table can still be used. */
void symbols_trim(struct symbols *symbols);

/* The address, or 0. A trailing '*' matches a prefix, but no ".cold" or ".part" fragment. */
uint64_t symbols_find(struct symbols *symbols, const char *name, uint64_t *size);
/* The function that holds this address. */
bool symbols_name_at(struct symbols *symbols, uint64_t address, char name[SYMBOL_NAME_SIZE]);
