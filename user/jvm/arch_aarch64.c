#include "jvm/arch.h"

#include <string.h>

static uint32_t instruction_at(const uint8_t *code)
{
	uint32_t instruction;

	memcpy(&instruction, code, sizeof(instruction));
	return instruction;
}

/* The entry is as good as any: the kernel single-steps paciasp, bti and stp alike. */
static int probe_point(const uint8_t code[ARCH_ENTRY_BYTES])
{
	bool is_breakpoint = (instruction_at(code) & 0xffe0001f) == 0xd4200000;

	return is_breakpoint ? -1 : 0;
}

const struct arch arch_aarch64 = {
	.probe_point = probe_point,
};
