#include "jvm/elf/references.h"

#include "jvm/elf/eh_frame.h"

#define MAX_GOT_BYTES (1 << 20)
#define MAX_FUNCTION_BYTES 65536
#define MAX_MENTIONS 256

bool code_reader_open(struct code_reader *reader, const struct elf_file *elf)
{
	const Elf64_Shdr *got = elf_file_section(elf, ".got");

	*reader = (struct code_reader){.elf = elf, .arch = arch_of(elf->machine)};
	reader->got.bytes = elf_file_load(elf, ".got", MAX_GOT_BYTES, &reader->got.size);
	if (reader->got.bytes)
		reader->got.address = got->sh_addr;
	else
		reader->got.size = 0;
	return reader->arch;
}

void code_reader_close(struct code_reader *reader)
{
	free(reader->got.bytes);
}

uint64_t function_holding(const struct code_reader *reader, uint64_t address)
{
	struct eh_function function;
	struct eh_row entry;

	/* A cold part is entered with its function's frame in place. */
	if (!eh_frame_function(reader->elf, address, &function) ||
	    !eh_frame_row_at(reader->elf, function.start, &entry) || entry.base != EH_SP ||
	    entry.offset != (reader->arch->has_link_register ? 0 : 8))
		return 0;
	return function.start;
}

struct collection {
	const struct code_reader *reader;
	struct eh_function function;
	reference_list references;
};

static void collect(const struct reference *reference, void *context)
{
	struct collection *collection = context;
	uint64_t target = reference->target;

	if (reference->kind == REFERENCE_CALL &&
	    ((target >= collection->function.start && target < collection->function.end) ||
	     function_holding(collection->reader, target) != target))
		return;
	*vec_push(&collection->references) = *reference;
}

reference_list function_references(const struct code_reader *reader, uint64_t function)
{
	struct collection collection = {.reader = reader};
	uint8_t bytes[MAX_FUNCTION_BYTES];

	if (function && eh_frame_function(reader->elf, function, &collection.function)) {
		size_t size = MIN(collection.function.end - function, sizeof(bytes));
		struct code code = {function, bytes,
				    elf_file_read(reader->elf, function, bytes, size)};

		reader->arch->scan(&code, &reader->got, collect, &collection);
	}
	return collection.references;
}

struct inquiry {
	const struct code_reader *reader;
	struct referrer *referrers;
	size_t count;
};

static void add_referrer(struct referrer *referrer, uint64_t function)
{
	if (referrer->count && referrer->functions[referrer->count - 1] == function)
		return;
	referrer->functions[referrer->count++] = function;
}

static void answer(const struct reference *reference, void *context)
{
	struct inquiry *inquiry = context;

	for (size_t i = 0; i < inquiry->count; i++) {
		struct referrer *referrer = &inquiry->referrers[i];

		if (reference->target > referrer->last || reference->target < referrer->first ||
		    reference->kind != referrer->kind || !referrer->first)
			continue;
		referrer->highest = MAX(referrer->highest, reference->target);
		if (referrer->count < MAX_REFERRERS && referrer->mentions++ < MAX_MENTIONS)
			add_referrer(referrer, function_holding(inquiry->reader, reference->at));
	}
}

static bool scan_piece(const struct elf_piece *piece, void *context)
{
	const struct code_reader *reader = ((struct inquiry *)context)->reader;
	struct code code = {piece->address, piece->bytes, piece->size + ELF_SCAN_OVERLAP};

	reader->arch->scan(&code, &reader->got, answer, context);
	return false;
}

void find_referrers(const struct code_reader *reader, struct referrer *referrers, size_t count)
{
	elf_file_scan(reader->elf, ".text", scan_piece,
		      &(struct inquiry){reader, referrers, count});
}
