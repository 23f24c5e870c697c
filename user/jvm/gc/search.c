#include "jvm/gc/search.h"

#define MAX_OBJECTS 30000
#define MAX_RANGES 65536
#define MAX_ROOT_BYTES (8 << 20)
#define MAX_ARRAY_LENGTH 4096
/* Small numbers and compressed references lie below this, and so may the Java heap. */
#define LOWEST_ALLOCATION (UINT64_C(1) << 22)

static bool add_range(const struct mapping *mapping, void *context)
{
	struct search *search = context;

	if (!mapping->inode && !mapping->is_executable &&
	    (!mapping->path[0] || same_text(mapping->path, "[heap]")))
		*vec_push(&search->anonymous) =
			(struct address_range){mapping->start, mapping->end};
	return search->anonymous.count == MAX_RANGES;
}

void search_begin(struct search *search, struct jvm *jvm)
{
	*search = (struct search){.jvm = jvm};
	process_find_mapping(jvm->process, add_range, search);
}

void search_end(struct search *search)
{
	vec_free(&search->anonymous);
	table_free(&search->seen, NULL);
}

static int by_range(const void *address, const void *item)
{
	const struct address_range *range = item;
	uint64_t at = *(const uint64_t *)address;

	return at < range->start ? -1 : at >= range->end;
}

bool search_may_follow(const struct search *search, uint64_t word)
{
	return word >= LOWEST_ALLOCATION && word % sizeof(word) == 0 && search->anonymous.count &&
	       bsearch(&word, search->anonymous.items, search->anonymous.count,
		       sizeof(*search->anonymous.items), by_range);
}

/* False for what is no pointer, or has been seen at this depth. The read ends with the mapping. */
static bool fetch(struct search *search, uint64_t address, int depth, uint64_t words[SEARCH_WORDS])
{
	if (search->seen.count >= MAX_OBJECTS || !search_may_follow(search, address) ||
	    table_put(&search->seen, address + depth, search))
		return false;

	const struct address_range *range =
		bsearch(&address, search->anonymous.items, search->anonymous.count,
			sizeof(*search->anonymous.items), by_range);
	size_t size = SEARCH_WORDS * sizeof(*words);

	memset(words, 0, size);
	return memory_read(search->jvm->memory, address, words, MIN(size, range->end - address));
}

static bool visit_each(struct search *search, const uint64_t *pointers, size_t count)
{
	uint64_t words[SEARCH_WORDS];

	for (size_t i = 0; i < count; i++)
		if (fetch(search, pointers[i], 1, words) &&
		    search->visit(search, pointers[i], words))
			return true;
	return false;
}

bool search_from(struct search *search, struct address_range roots, size_t onward_words)
{
	size_t count = MIN(roots.end - roots.start, MAX_ROOT_BYTES) / sizeof(uint64_t);
	uint64_t *pointers = xcalloc(count + 1, sizeof(*pointers));
	uint64_t words[SEARCH_WORDS];
	bool found = false;

	if (!memory_read(search->jvm->memory, roots.start, pointers, count * sizeof(*pointers)))
		count = 0;
	for (size_t i = 0; i < count && !found; i++)
		found = fetch(search, pointers[i], 0, words) &&
			(search->visit(search, pointers[i], words) ||
			 visit_each(search, words, MIN(onward_words, SEARCH_WORDS)));
	free(pointers);
	return found;
}

struct address_range search_variables(const struct jvm *jvm)
{
	vec_each(section, &jvm->library->elf.sections) {
		uint64_t start = jvm->bias + section->header.sh_addr;

		if (same_text(section->name, ".bss"))
			return (struct address_range){start, start + section->header.sh_size};
	}
	return (struct address_range){0};
}

uint64_t search_array_items(const struct search *search, const uint64_t *words, uint32_t *length)
{
	const struct vm_structs *vm = &search->jvm->vm;

	if (vm->array_length || vm->array_data >= SEARCH_WORDS * sizeof(*words))
		return 0;

	uint64_t items = words[vm->array_data / sizeof(*words)];
	uint32_t capacity = words[0] >> 32;

	*length = (uint32_t)words[0];
	return *length && *length <= capacity && capacity <= MAX_ARRAY_LENGTH &&
			       search_may_follow(search, items)
		       ? items
		       : 0;
}

bool search_constant(const struct jvm *jvm, uint64_t address, char *text, size_t size)
{
	const Elf64_Shdr *constants = elf_file_section(&jvm->library->elf, ".rodata");

	memset(text, 0, size);
	return constants && address - jvm->bias - constants->sh_addr < constants->sh_size &&
	       elf_file_read(&jvm->library->elf, address - jvm->bias, text, size - 1);
}
