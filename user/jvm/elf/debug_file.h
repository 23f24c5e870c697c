/* Where a stripped library's symbols may have gone. */
#pragma once

#include "jvm/elf/elf_file.h"

enum debug_source {
	DEBUG_NONE,
	DEBUG_TRUSTED,	    /* the library itself, or this host's /usr/lib/debug */
	DEBUG_FROM_PROCESS, /* a file that this process may have written */
};

/* `path` is the library's, as the process names it. Only a file with a .symtab counts. */
enum debug_source debug_file_open(struct elf_file *debug, const struct elf_file *library,
				  int process, const char *path);
