/* What the machine code of a library refers to: strings, variables and other functions. */
#pragma once

#include "jvm/arch/arch.h"
#include "jvm/elf/elf_file.h"

struct code_reader {
	const struct elf_file *elf;
	const struct arch *arch;
	struct got got;
};

/* False for a library of another architecture. Close it either way. */
bool code_reader_open(struct code_reader *reader, const struct elf_file *elf);
void code_reader_close(struct code_reader *reader);

typedef VEC(struct reference) reference_list;

/* The start of the function that holds this address; 0 if none does, or only a cold part. */
uint64_t function_holding(const struct code_reader *reader, uint64_t address);
/* Its references in the order of the code, to be freed. Calls are only those to whole functions. */
reference_list function_references(const struct code_reader *reader, uint64_t function);

#define MAX_REFERRERS 4

/* Asks which functions refer to one of the addresses from `first` to `last`. */
struct referrer {
	enum reference_kind kind;
	uint64_t first, last;

	uint64_t functions[MAX_REFERRERS]; /* the first few */
	size_t count, mentions;
	uint64_t highest; /* of those addresses that any code refers to */
};

static inline uint64_t only_referrer(const struct referrer *referrer)
{
	return referrer->count == 1 ? referrer->functions[0] : 0;
}

/* Answers them all in one pass over the code. */
void find_referrers(const struct code_reader *reader, struct referrer *referrers, size_t count);
