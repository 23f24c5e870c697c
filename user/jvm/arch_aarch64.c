#include "jvm/arch.h"

#include <string.h>

#define ADD_SP_16 0x910043ff
#define RET 0xd65f03c0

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

static unsigned first_push_end(const uint8_t code[ARCH_ENTRY_BYTES])
{
	bool is_hint = (instruction_at(code) & 0xfffff01f) == 0xd503201f; /* paciasp, bti */

	return is_hint ? 8 : 4;
}

/* Between the release of the frame and the ret come at most autiaz and the poll. */
static bool is_returning(const uint8_t code[ARCH_ENTRY_BYTES])
{
	for (size_t at = 0; at < 7 * sizeof(uint32_t); at += sizeof(uint32_t)) {
		uint32_t instruction = instruction_at(code + at);
		bool loads_fp_and_lr = (instruction & 0xfc407fff) == 0xa8407bfd;

		if (instruction == RET || loads_fp_and_lr)
			return instruction == RET;
	}
	return false;
}

static int64_t sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static bool is_adrp(uint32_t instruction)
{
	return (instruction & 0x9f000000) == 0x90000000;
}

static uint64_t adrp_page(uint32_t instruction, uint64_t address)
{
	uint64_t pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);

	return (address & ~UINT64_C(0xfff)) + sign_extend(pages << 12, 33);
}

static bool is_add_immediate(uint32_t instruction)
{
	return (instruction & 0xffc00000) == 0x91000000;
}

static uint64_t immediate12(uint32_t instruction)
{
	return instruction >> 10 & 0xfff;
}

static uint64_t immediate16(uint32_t instruction)
{
	return instruction >> 5 & 0xffff;
}

/* Of a b or a bl. */
static uint64_t branch_target(uint32_t instruction, uint64_t address)
{
	return address + sign_extend((uint64_t)instruction << 2, 28);
}

static uint64_t call_target(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address)
{
	uint32_t last[4];

	memcpy(last, code, sizeof(last));
	if ((last[3] & 0xfc000000) == 0x94000000) /* bl */
		return branch_target(last[3], return_address - 4);
	if ((last[3] & 0xfffffc1f) != 0xd63f0000) /* blr */
		return 0;
	if (is_adrp(last[1]) && is_add_immediate(last[2]))
		return adrp_page(last[1], return_address - 12) + immediate12(last[2]);
	if (last[0] >> 21 == 0x694 && last[1] >> 21 == 0x795 &&
	    last[2] >> 21 == 0x796) /* movz, movk */
		return immediate16(last[0]) | immediate16(last[1]) << 16 |
		       immediate16(last[2]) << 32;
	return 0;
}

/* Around a call into the VM, C2 pushes the return address for the VM to find. */
static unsigned dropped_after_call(const uint8_t code[ARCH_ENTRY_BYTES])
{
	return instruction_at(code) == ADD_SP_16 ? 16 : 0;
}

static uint64_t z_address(uint64_t reference)
{
	return reference >> 16;
}

const struct arch arch_aarch64 = {
	.probe_point = probe_point,
	.first_push_end = first_push_end,
	.is_returning = is_returning,
	.call_target = call_target,
	.dropped_after_call = dropped_after_call,
	.z_address = z_address,
	.dwarf_sp = 31,
	.dwarf_fp = 29,
	.has_link_register = true,
	.address_mask = (UINT64_C(1) << 48) - 1,
};
