#include "jvm/elf/symbols.h"

#include <string.h>
#include <unistd.h>

#define MAX_SYMBOLS (1 << 20) /* libjvm.so has about 70,000 */
#define KEY_LENGTH 16
#define BATCH 1024

bool symbols_init(struct symbols *symbols, const struct elf_file *elf, const char *section)
{
	const Elf64_Shdr *table = elf_file_section(elf, section);

	*symbols = (struct symbols){0};
	if (!table || table->sh_link >= elf->sections.count ||
	    table->sh_size / sizeof(Elf64_Sym) > MAX_SYMBOLS)
		return false;
	symbols->fd = elf->fd;
	symbols->entries = table->sh_offset;
	symbols->names = elf->sections.items[table->sh_link].header.sh_offset;
	symbols->count = table->sh_size / sizeof(Elf64_Sym);
	return symbols->count;
}

void symbols_trim(struct symbols *symbols)
{
	free(symbols->name_keys);
	symbols->name_keys = NULL;
	vec_free(&symbols->functions);
}

static bool is_function(const Elf64_Sym *entry)
{
	return ELF64_ST_TYPE(entry->st_info) == STT_FUNC;
}

static bool is_defined(const Elf64_Sym *entry)
{
	return entry->st_shndx != SHN_UNDEF && entry->st_value &&
	       (is_function(entry) || ELF64_ST_TYPE(entry->st_info) == STT_OBJECT);
}

static size_t read_entries(const struct symbols *symbols, uint32_t first, Elf64_Sym *entries,
			   size_t count)
{
	ssize_t length =
		pread(symbols->fd, entries, MIN(count, symbols->count - first) * sizeof(*entries),
		      (off_t)(symbols->entries + first * sizeof(*entries)));

	return MAX(length, 0) / sizeof(*entries);
}

static void read_names(const struct symbols *symbols, uint32_t offset, char *names, size_t size)
{
	ssize_t length = pread(symbols->fd, names, size - 1, (off_t)(symbols->names + offset));

	memset(names + MAX(length, 0), 0, size - MAX(length, 0));
}

/* Reads the table in order. Linkers write the names in nearly that order, so a window will do. */
struct cursor {
	const struct symbols *symbols;
	uint32_t next, batch_start, batch_end;
	Elf64_Sym batch[BATCH];
	uint64_t window_start, window_end;
	char window[8192];
};

static const Elf64_Sym *next_defined(struct cursor *cursor)
{
	for (;;) {
		if (cursor->next == cursor->batch_end) {
			cursor->batch_start = cursor->next;
			cursor->batch_end +=
				read_entries(cursor->symbols, cursor->next, cursor->batch, BATCH);
			if (cursor->next == cursor->batch_end)
				return NULL;
		}

		const Elf64_Sym *entry = &cursor->batch[cursor->next++ - cursor->batch_start];

		if (is_defined(entry))
			return entry;
	}
}

static const char *name_of(struct cursor *cursor, const Elf64_Sym *entry)
{
	if (entry->st_name < cursor->window_start || entry->st_name >= cursor->window_end) {
		read_names(cursor->symbols, entry->st_name, cursor->window, sizeof(cursor->window));
		cursor->window_start = entry->st_name;
		cursor->window_end = entry->st_name + sizeof(cursor->window) - SYMBOL_NAME_SIZE;
	}
	return cursor->window + (entry->st_name - cursor->window_start);
}

/* Never 0, which marks the entries that define nothing. */
static uint16_t name_key(const char *name)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < KEY_LENGTH && name[i]; i++)
		hash = hash * 31 + (uint8_t)name[i];
	return hash % UINT16_MAX + 1;
}

static void index_names(struct symbols *symbols)
{
	struct cursor cursor = {.symbols = symbols};

	symbols->name_keys = xcalloc(symbols->count, sizeof(*symbols->name_keys));
	for (const Elf64_Sym *entry; (entry = next_defined(&cursor));)
		symbols->name_keys[cursor.next - 1] = name_key(name_of(&cursor, entry));
}

static bool name_matches(const char *name, const char *pattern)
{
	size_t length = strcspn(pattern, "*");

	if (!pattern[length])
		return !strcmp(name, pattern);
	return !strncmp(name, pattern, length) && !strstr(name + length, ".cold") &&
	       !strstr(name + length, ".part");
}

static bool find_by_key(struct symbols *symbols, const char *pattern, Elf64_Sym *entry)
{
	uint16_t key = name_key(pattern);
	char name[SYMBOL_NAME_SIZE];

	if (!symbols->name_keys)
		index_names(symbols);
	for (uint32_t i = 0; i < symbols->count; i++) {
		if (symbols->name_keys[i] != key || !read_entries(symbols, i, entry, 1))
			continue;
		read_names(symbols, entry->st_name, name, sizeof(name));
		if (name_matches(name, pattern))
			return true;
	}
	return false;
}

static bool find_by_scan(const struct symbols *symbols, const char *pattern, Elf64_Sym *found)
{
	struct cursor cursor = {.symbols = symbols};

	for (const Elf64_Sym *entry; (entry = next_defined(&cursor));) {
		*found = *entry;
		if (name_matches(name_of(&cursor, entry), pattern))
			return true;
	}
	return false;
}

uint64_t symbols_find(struct symbols *symbols, const char *name, uint64_t *size)
{
	const char *star = strchr(name, '*');
	Elf64_Sym entry;

	if (!(star && star - name < KEY_LENGTH ? find_by_scan(symbols, name, &entry)
					       : find_by_key(symbols, name, &entry)))
		return 0;
	if (size)
		*size = entry.st_size;
	return entry.st_value;
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct symbol_place *)a)->address,
		       ((const struct symbol_place *)b)->address);
}

static void index_functions(struct symbols *symbols)
{
	struct cursor cursor = {.symbols = symbols};

	/* A first entry, so that every address has one at or below it. */
	*vec_push(&symbols->functions) = (struct symbol_place){0, 0};
	for (const Elf64_Sym *entry; (entry = next_defined(&cursor));)
		if (is_function(entry) && entry->st_size && entry->st_value <= UINT32_MAX)
			*vec_push(&symbols->functions) =
				(struct symbol_place){entry->st_value, cursor.next - 1};
	vec_sort(&symbols->functions, by_address);
}

bool symbols_name_at(struct symbols *symbols, uint64_t address, char name[SYMBOL_NAME_SIZE])
{
	size_t low = 0, high;
	Elf64_Sym entry;

	if (!symbols->functions.count)
		index_functions(symbols);
	for (high = symbols->functions.count; high - low > 1;) {
		size_t middle = (low + high) / 2;

		*(symbols->functions.items[middle].address <= address ? &low : &high) = middle;
	}
	if (!read_entries(symbols, symbols->functions.items[low].index, &entry, 1) ||
	    address - entry.st_value >= entry.st_size)
		return false;
	read_names(symbols, entry.st_name, name, SYMBOL_NAME_SIZE);
	return name[0];
}
