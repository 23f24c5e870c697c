#include "jvm/hotspot/library.h"

#include <errno.h>
#include <unistd.h>

#include "jvm/arch/arch.h"
#include "jvm/elf/debug_file.h"
#include "jvm/elf/eh_frame.h"
#include "jvm/hotspot/mangled.h"

/* Each container's overlay makes libjvm.so a file of its own: only a few may keep indexes. */
#define MAX_INDEXED_LIBRARIES 8

struct answer {
	uint64_t address, size;
};

/* The most recently searched first. */
static struct library *libraries;

static void unlink_library(struct library *library)
{
	for (struct library **link = &libraries; *link; link = &(*link)->next) {
		if (*link == library) {
			*link = library->next;
			return;
		}
	}
}

static void trim(struct library *library)
{
	symbols_trim(&library->all);
	symbols_trim(&library->exported);
}

static void move_to_front(struct library *library)
{
	size_t position = 0;

	if (libraries == library)
		return;
	unlink_library(library);
	library->next = libraries;
	libraries = library;
	for (struct library *other = libraries; other; other = other->next)
		if (++position > MAX_INDEXED_LIBRARIES)
			trim(other);
}

static struct library *find_open(const struct stat *file)
{
	for (struct library *library = libraries; library; library = library->next)
		if (!library->is_private && library->identity.st_dev == file->st_dev &&
		    library->identity.st_ino == file->st_ino &&
		    library->identity.st_size == file->st_size &&
		    !memcmp(&library->identity.st_mtim, &file->st_mtim, sizeof(file->st_mtim)))
			return library;
	return NULL;
}

static struct library *load(int fd, const struct stat *identity, int process, const char *path)
{
	struct library *library = xcalloc(1, sizeof(*library));

	if (elf_file_open(&library->elf, fd)) {
		free(library);
		return NULL;
	}
	library->identity = *identity;
	symbols_init(&library->exported, &library->elf, ".dynsym");
	if (!symbols_init(&library->all, &library->elf, ".symtab")) {
		library->is_private = debug_file_open(&library->debug, &library->elf, process,
						      path) == DEBUG_FROM_PROCESS;
		symbols_init(&library->all, &library->debug, ".symtab");
	}
	move_to_front(library);
	return library;
}

int library_open(int process, const struct mapping *mapping, struct library **opened,
		 uint64_t *bias)
{
	int fd = process_open_mapping(process, mapping);
	struct stat identity = {0};

	if (fd < 0)
		return fd;

	struct library *library = fstat(fd, &identity) ? NULL : find_open(&identity);

	if (library)
		close(fd);
	else if (!(library =
			   load(fd, &identity, process, process_own_path(process, mapping->path))))
		return -ENOEXEC;
	library->users++;
	if (!elf_file_bias(&library->elf, mapping->start, mapping->offset, bias)) {
		library_close(library);
		return -ENOEXEC;
	}
	*opened = library;
	return 0;
}

void library_close(struct library *library)
{
	if (!library || --library->users)
		return;
	unlink_library(library);
	trim(library);
	table_free(&library->answers, free);
	vec_free(&library->recovered);
	elf_file_close(&library->debug);
	elf_file_close(&library->elf);
	free(library);
}

void library_recover_symbols(struct library *library)
{
	if (!library->was_searched && !library_symbol(library, SAFEPOINT_STATE, NULL))
		stripped_recover(&library->elf, &library->recovered);
	library->was_searched = true;
}

static const struct answer *look_up(struct library *library, const char *name)
{
	uint64_t key = table_key(name, 0);
	struct answer *answer = table_get(&library->answers, key);

	if (answer)
		return answer;
	move_to_front(library);
	table_put(&library->answers, key, answer = xcalloc(1, sizeof(*answer)));
	answer->address = symbols_find(&library->exported, name, &answer->size);
	if (!answer->address)
		answer->address = symbols_find(&library->all, name, &answer->size);
	return answer;
}

uint64_t library_symbol(struct library *library, const char *name, uint64_t *size)
{
	const struct answer *answer = look_up(library, name);
	uint64_t address = answer->address;

	if (address && size)
		*size = answer->size;
	vec_each(symbol, &library->recovered)
		if (!address && !strcmp(symbol->name, name))
			address = symbol->address;
	return address;
}

bool library_name_at(struct library *library, uint64_t address, char name[SYMBOL_NAME_SIZE])
{
	move_to_front(library);
	return symbols_name_at(&library->exported, address, name) ||
	       symbols_name_at(&library->all, address, name);
}

uint64_t library_probe_offset(const struct library *library, uint64_t address)
{
	const struct arch *arch = arch_of(library->elf.machine);
	uint8_t code[ARCH_ENTRY_BYTES];
	struct eh_function function;

	/*
	 * A breakpoint inside an instruction would crash the JVM, so a symbol's word is not enough.
	 */
	if (!arch || !eh_frame_function(&library->elf, address, &function) ||
	    function.start != address ||
	    elf_file_read(&library->elf, address, code, sizeof(code)) != sizeof(code))
		return 0;

	int skipped = arch->probe_point(code);

	return skipped < 0 ? 0 : elf_file_code_offset(&library->elf, address + skipped);
}

struct exit_search {
	const struct elf_file *elf;
	struct eh_row entry;
	uint64_t frame_start; /* the first address at which the function has a frame */
	bool has_frame, is_partial;
	uint64_t *offsets;
	size_t count, capacity;
};

static void add_exit(struct exit_search *search, uint64_t address)
{
	uint8_t code[ARCH_ENTRY_BYTES];
	int distance = -1;

	if (elf_file_read(search->elf, address, code, sizeof(code)) == sizeof(code))
		distance = arch_of(search->elf->machine)->exit_point(code);
	if (distance < 0 || search->count == search->capacity)
		search->is_partial = true;
	else
		search->offsets[search->count++] =
			elf_file_code_offset(search->elf, address + distance);
}

static bool note_exit(const struct eh_row *row, void *context)
{
	struct exit_search *search = context;
	bool had_frame = search->has_frame;

	if (!search->entry.end)
		search->entry = *row;
	search->has_frame = row->base != EH_SP || row->offset != search->entry.offset;
	if (search->has_frame && !search->frame_start)
		search->frame_start = row->start;
	if (had_frame && !search->has_frame)
		add_exit(search, row->start);
	return false;
}

size_t library_exit_offsets(const struct library *library, uint64_t address, uint64_t *offsets,
			    size_t capacity)
{
	const struct arch *arch = arch_of(library->elf.machine);
	struct exit_search search = {.elf = &library->elf, .capacity = capacity};
	uint8_t code[ARCH_ENTRY_BYTES];

	search.offsets = offsets;
	if (!eh_frame_rows(&library->elf, address, note_exit, &search) ||
	    search.entry.start != address || search.is_partial ||
	    elf_file_read(&library->elf, address, code, sizeof(code)) != sizeof(code))
		return 0;
	/* A return from before the frame is made would not show in the tables. */
	return search.frame_start - address <= arch->first_push_end(code) ? search.count : 0;
}
