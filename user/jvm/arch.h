/* All that depends on the instruction set. Each is built on every host, so tests cover both. */
#pragma once

#include <elf.h>

#include "base/util.h"

#define ARCH_ENTRY_BYTES 32

struct arch {
	/*
	 * Where to probe a function that starts with these bytes: a distance at which every call
	 * passes once with its arguments intact, or -1.
	 */
	int (*probe_point)(const uint8_t code[ARCH_ENTRY_BYTES]);
};

extern const struct arch arch_x86_64, arch_aarch64;

static inline const struct arch *arch_of(uint16_t machine)
{
	return machine == EM_X86_64 ? &arch_x86_64 : machine == EM_AARCH64 ? &arch_aarch64 : NULL;
}
