#include "jvm/elf/usdt.h"

#include <string.h>

#define MAX_NOTE_BYTES (1 << 20)
#define NT_STAPSDT 3

/* Followed by the provider, the name and the arguments, each ending in a NUL. */
struct probe_note {
	Elf64_Nhdr header;
	char owner[8];
	uint8_t address[8], base[8], semaphore[8];
};

uint64_t usdt_address(const struct elf_file *elf, const char *provider, const char *name)
{
	size_t size = 0, count = 0;
	char *notes = (char *)elf_file_load(elf, ".note.stapsdt", MAX_NOTE_BYTES, &size);
	uint64_t address = 0, semaphore = 0;
	struct probe_note note;

	for (size_t at = 0; notes && at + sizeof(note) < size;) {
		const char *names = notes + at + sizeof(note);

		memcpy(&note, notes + at, sizeof(note));
		if (note.header.n_type == NT_STAPSDT && !strcmp(names, provider) &&
		    names + strlen(provider) < notes + size &&
		    !strcmp(names + strlen(provider) + 1, name)) {
			memcpy(&address, note.address, sizeof(address));
			memcpy(&semaphore, note.semaphore, sizeof(semaphore));
			count++;
		}
		at += sizeof(note.header) + roundup((size_t)note.header.n_namesz, 4) +
		      roundup((size_t)note.header.n_descsz, 4);
	}
	free(notes);
	return count == 1 && !semaphore ? address : 0;
}
