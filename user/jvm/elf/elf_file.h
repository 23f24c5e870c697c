/*
 * A 64-bit ELF file that someone else controls. It is read in pieces and never mapped: it may be
 * cut short at any time, and its megabytes must not stay resident.
 */
#pragma once

#include <elf.h>

#include "base/vec.h"

struct elf_section {
	char name[24];
	Elf64_Shdr header;
};

struct elf_file {
	int fd;
	uint16_t machine;
	VEC(Elf64_Phdr) segments;
	VEC(struct elf_section) sections;
};

/* Owns `fd` from here on, even if it fails. A negative `fd` is passed on as the error. */
int elf_file_open(struct elf_file *elf, int fd);
/* Harmless on one that is zeroed or failed to open. */
void elf_file_close(struct elf_file *elf);

/* NULL also for one that takes no room in the file. */
const Elf64_Shdr *elf_file_section(const struct elf_file *elf, const char *name);
/* A section's bytes and then a NUL, to be freed. NULL if it is missing or longer than `limit`. */
uint8_t *elf_file_load(const struct elf_file *elf, const char *name, size_t limit, size_t *size);

/* Addresses are those that the file was linked for. Returns the number of bytes read. */
size_t elf_file_read(const struct elf_file *elf, uint64_t address, void *buffer, size_t size);
/* The address of its first segment of this type, or 0. */
uint64_t elf_file_segment(const struct elf_file *elf, uint32_t type);
/* The file offset of an address in an executable segment, or 0. */
uint64_t elf_file_code_offset(const struct elf_file *elf, uint64_t address);
/* What was added to its addresses, given one executable mapping of it. */
bool elf_file_bias(const struct elf_file *elf, uint64_t start, uint64_t offset, uint64_t *bias);

/* Pieces overlap by this much, so that nothing shorter is seen only in halves. */
#define ELF_SCAN_OVERLAP 256

struct elf_piece {
	uint64_t address;
	const uint8_t *bytes; /* followed by ELF_SCAN_OVERLAP more, zeros past the section's end */
	size_t size;
};

/* Shows a section piece by piece, until `visit` returns true. */
bool elf_file_scan(const struct elf_file *elf, const char *section,
		   bool (*visit)(const struct elf_piece *, void *context), void *context);
/* The address of their first occurrence, or 0. */
uint64_t elf_file_find(const struct elf_file *elf, const char *section, const void *bytes,
		       size_t size);
/* The same for a part of a string constant. */
uint64_t elf_file_find_text(const struct elf_file *elf, const char *text);
