/* A library's unwind tables. Even a stripped one has them, and they tell where functions start. */
#pragma once

#include "jvm/elf/elf_file.h"

struct eh_function {
	uint64_t start, end;
};

/* The function, or the cold part of one, that holds this address. */
bool eh_frame_function(const struct elf_file *elf, uint64_t address, struct eh_function *function);

enum eh_base {
	EH_UNKNOWN,
	EH_SP,
	EH_FP
};

/* How to reach the caller from the instructions in [start, end). */
struct eh_row {
	uint64_t start, end;
	/* The caller's sp is this register plus `offset`. */
	enum eh_base base;
	int64_t offset;
	/* Where they are saved, from the caller's sp. 0: still in its register. */
	int64_t fp_slot, return_slot;
};

/*
 * Shows the rows of the function at `address`, until `visit` returns true. False if it is damaged.
 */
bool eh_frame_rows(const struct elf_file *elf, uint64_t address,
		   bool (*visit)(const struct eh_row *, void *context), void *context);
bool eh_frame_row_at(const struct elf_file *elf, uint64_t address, struct eh_row *row);
