/* The static probes that a build with DTrace support lists in its notes. */
#pragma once

#include "jvm/elf/elf_file.h"

/* The address of the probe's nop. 0 unless it is in exactly one place and needs no semaphore. */
uint64_t usdt_address(const struct elf_file *elf, const char *provider, const char *name);
