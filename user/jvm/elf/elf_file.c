#include "jvm/elf/elf_file.h"

#include <errno.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_HEADERS 512
#define MAX_SCANNED_BYTES (256 << 20)
#define PIECE_SIZE 65536

/* libelf allocates for as many headers as a file claims, so it only gets files that claim few. */
static bool has_sane_header(int fd)
{
	Elf64_Ehdr header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
	       header.e_phnum <= MAX_HEADERS && header.e_shnum <= MAX_HEADERS &&
	       (header.e_shnum || !header.e_shoff);
}

static void read_sections(struct elf_file *elf, Elf *reader, const GElf_Ehdr *header)
{
	GElf_Shdr names;

	if (!gelf_getshdr(elf_getscn(reader, header->e_shstrndx), &names))
		return;
	for (size_t i = 0; i < header->e_shnum; i++) {
		struct elf_section section = {0};

		if (!gelf_getshdr(elf_getscn(reader, i), &section.header) ||
		    pread(elf->fd, section.name, sizeof(section.name) - 1,
			  (off_t)(names.sh_offset + section.header.sh_name)) < 0)
			return;
		*vec_push(&elf->sections) = section;
	}
}

int elf_file_open(struct elf_file *elf, int fd)
{
	GElf_Ehdr header;
	GElf_Phdr segment;

	*elf = (struct elf_file){0};
	if (fd < 0)
		return fd;
	elf_version(EV_CURRENT);

	Elf *reader = has_sane_header(fd) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;

	if (!gelf_getehdr(reader, &header) || header.e_machine == EM_NONE) {
		elf_end(reader);
		close(fd);
		return -ENOEXEC;
	}
	elf->fd = fd;
	elf->machine = header.e_machine;
	for (int i = 0; i < header.e_phnum && gelf_getphdr(reader, i, &segment); i++)
		*vec_push(&elf->segments) = segment;
	read_sections(elf, reader, &header);
	elf_end(reader);
	return 0;
}

void elf_file_close(struct elf_file *elf)
{
	if (elf->machine)
		close(elf->fd);
	vec_free(&elf->segments);
	vec_free(&elf->sections);
	*elf = (struct elf_file){0};
}

const Elf64_Shdr *elf_file_section(const struct elf_file *elf, const char *name)
{
	for (size_t i = 0; i < elf->sections.count; i++) {
		const struct elf_section *section = &elf->sections.items[i];

		if (!strcmp(section->name, name) && section->header.sh_type != SHT_NOBITS)
			return &section->header;
	}
	return NULL;
}

uint8_t *elf_file_load(const struct elf_file *elf, const char *name, size_t limit, size_t *size)
{
	const Elf64_Shdr *section = elf_file_section(elf, name);

	if (!section || section->sh_size > limit)
		return NULL;

	uint8_t *bytes = xcalloc(section->sh_size + 1, 1);

	*size = section->sh_size;
	if (pread(elf->fd, bytes, *size, (off_t)section->sh_offset) == (ssize_t)*size)
		return bytes;
	free(bytes);
	return NULL;
}

static const Elf64_Phdr *segment_at(const struct elf_file *elf, uint64_t address)
{
	for (size_t i = 0; i < elf->segments.count; i++) {
		const Elf64_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

uint64_t elf_file_segment(const struct elf_file *elf, uint32_t type)
{
	for (size_t i = 0; i < elf->segments.count; i++)
		if (elf->segments.items[i].p_type == type)
			return elf->segments.items[i].p_vaddr;
	return 0;
}

size_t elf_file_read(const struct elf_file *elf, uint64_t address, void *buffer, size_t size)
{
	const Elf64_Phdr *segment = segment_at(elf, address);

	if (!segment)
		return 0;

	uint64_t skipped = address - segment->p_vaddr;
	ssize_t length = pread(elf->fd, buffer, MIN(size, segment->p_filesz - skipped),
			       (off_t)(segment->p_offset + skipped));

	return MAX(length, 0);
}

uint64_t elf_file_code_offset(const struct elf_file *elf, uint64_t address)
{
	const Elf64_Phdr *segment = segment_at(elf, address);

	if (!segment || !(segment->p_flags & PF_X))
		return 0;
	return address - segment->p_vaddr + segment->p_offset;
}

bool elf_file_bias(const struct elf_file *elf, uint64_t start, uint64_t offset, uint64_t *bias)
{
	for (size_t i = 0; i < elf->segments.count; i++) {
		const Elf64_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset < segment->p_offset + segment->p_filesz) {
			*bias = start - offset + segment->p_offset - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

bool elf_file_scan(const struct elf_file *elf, const char *name,
		   bool (*visit)(const struct elf_piece *, void *context), void *context)
{
	const Elf64_Shdr *section = elf_file_section(elf, name);
	uint8_t bytes[PIECE_SIZE + ELF_SCAN_OVERLAP];

	if (!section || section->sh_size > MAX_SCANNED_BYTES)
		return false;
	for (uint64_t done = 0; done < section->sh_size; done += PIECE_SIZE) {
		ssize_t length = pread(elf->fd, bytes, MIN(sizeof(bytes), section->sh_size - done),
				       (off_t)(section->sh_offset + done));

		if (length <= 0)
			return false;

		struct elf_piece piece = {section->sh_addr + done, bytes, MIN(length, PIECE_SIZE)};

		memset(bytes + length, 0, piece.size + ELF_SCAN_OVERLAP - length);
		if (visit(&piece, context))
			return true;
	}
	return false;
}

struct byte_search {
	const void *bytes;
	size_t size;
	uint64_t address;
};

static bool search_piece(const struct elf_piece *piece, void *context)
{
	struct byte_search *search = context;
	const uint8_t *found =
		memmem(piece->bytes, piece->size + ELF_SCAN_OVERLAP, search->bytes, search->size);

	if (found)
		search->address = piece->address + (found - piece->bytes);
	return found;
}

uint64_t elf_file_find(const struct elf_file *elf, const char *section, const void *bytes,
		       size_t size)
{
	struct byte_search search = {bytes, size, 0};

	elf_file_scan(elf, section, search_piece, &search);
	return search.address;
}

uint64_t elf_file_find_text(const struct elf_file *elf, const char *text)
{
	return elf_file_find(elf, ".rodata", text, strlen(text));
}
