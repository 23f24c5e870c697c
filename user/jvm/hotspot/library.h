/* A shared library that JVMs have mapped. Those that map the same file share one of these. */
#pragma once

#include <sys/stat.h>

#include "base/table.h"
#include "jvm/elf/symbols.h"
#include "jvm/hotspot/stripped.h"
#include "jvm/process/process.h"

struct library {
	struct elf_file elf;
	struct elf_file debug; /* where `all` comes from, if the library itself is stripped */
	struct symbols exported, all;
	/* What has been looked up in those, by name: every JVM asks for the same few. */
	struct table answers;

	recovered_symbols recovered;
	bool was_searched;

	struct stat identity;
	bool is_private; /* its symbols are only as good as one process's word */
	unsigned users;
	struct library *next;
};

/* `bias` gets what must be added to the library's addresses in this process. */
int library_open(int process, const struct mapping *mapping, struct library **opened,
		 uint64_t *bias);
void library_close(struct library *library);

/* For libjvm.so: where the safepoint code has no symbols, looks for it in the machine code. */
void library_recover_symbols(struct library *library);
/* As symbols_find(), in whichever table has it. */
uint64_t library_symbol(struct library *library, const char *name, uint64_t *size);
bool library_name_at(struct library *library, uint64_t address, char name[SYMBOL_NAME_SIZE]);
/* The file offset at which to probe the function that starts at `address`, or 0. */
uint64_t library_probe_offset(const struct library *library, uint64_t address);
/* As jvm_exit_offsets(). */
size_t library_exit_offsets(const struct library *library, uint64_t address, uint64_t *offsets,
			    size_t capacity);
