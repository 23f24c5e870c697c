#include "jvm/arch/arch.h"
#include "jvm/arch/intrinsics.h"

#include <string.h>

#define ADD_SP_16 0x910043ff
#define BLR 0xd63f0000
#define NOP 0xd503201f
#define RET 0xd65f03c0
#define RETAA 0xd65f0bff
#define KEY_B_BIT (1U << 10)
#define STP_FP_LR 0xa8007bfd
#define PAIR_MASK 0xfc407fff /* all but the offset and how it applies */
#define LOAD_BIT (1 << 22)
#define VECTOR_BIT (1 << 26)
#define FIRST_PRESERVED 19 /* of the registers that a call leaves alone */
#define SP 31
#define LOWEST_ADDRESS 65536 /* anything lower is a number */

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

/* paciasp, bti, nop and the like. */
static bool is_hint(uint32_t instruction)
{
	return (instruction & 0xfffff01f) == 0xd503201f;
}

/* The kernel refuses to probe autiasp or retaa: stepping over a check that fails would trap. */
static int exit_point(const uint8_t code[ARCH_ENTRY_BYTES])
{
	int at = is_hint(instruction_at(code)) ? 4 : 0;

	return (instruction_at(code + at) & ~KEY_B_BIT) == RETAA ? -1 : at;
}

static bool is_nop(const uint8_t code[ARCH_ENTRY_BYTES])
{
	return instruction_at(code) == NOP;
}

static unsigned first_push_end(const uint8_t code[ARCH_ENTRY_BYTES])
{
	return is_hint(instruction_at(code)) ? 8 : 4;
}

/* Between the release of the frame and the ret come at most autiaz and the poll. */
static bool is_returning(const uint8_t code[ARCH_ENTRY_BYTES])
{
	for (size_t at = 0; at < 7 * sizeof(uint32_t); at += sizeof(uint32_t)) {
		uint32_t instruction = instruction_at(code + at);
		if (instruction == RET || (instruction & PAIR_MASK) == (STP_FP_LR | LOAD_BIT))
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
	if ((last[3] & 0xfffffc1f) != BLR)
		return 0;
	if (is_adrp(last[1]) && is_add_immediate(last[2]))
		return adrp_page(last[1], return_address - 12) + immediate12(last[2]);
	if (last[0] >> 21 == 0x694 && last[1] >> 21 == 0x795 &&
	    last[2] >> 21 == 0x796) /* movz, movk */
		return immediate16(last[0]) | immediate16(last[1]) << 16 |
		       immediate16(last[2]) << 32;
	return 0;
}

static bool is_small_constant(uint32_t instruction)
{
	return (instruction & 0x7fe00000) == 0x52800000; /* movz with no shift */
}

static int64_t returned_constant(const uint8_t code[ARCH_ENTRY_BYTES])
{
	const uint8_t *body = code + (is_hint(instruction_at(code)) ? 4 : 0);
	uint32_t move = instruction_at(body);

	if (!is_small_constant(move) || (move & 31) || instruction_at(body + 4) != RET)
		return -1;
	return (int64_t)immediate16(move);
}

/* An address takes several instructions, so the scan follows what the registers hold. */
struct tracker {
	const struct got *got;
	reference_visitor *visit;
	void *context;
	uint64_t at;
	uint64_t registers[32]; /* 0: not known */
	uint64_t stack[64];
	/* Code that follows a jump or a ret has the registers of the branch that leads to it. */
	struct branch {
		uint64_t target, registers[32];
	} branches[61];
};

static void report(struct tracker *tracker, enum reference_kind kind, uint64_t target,
		   uint64_t value)
{
	tracker->visit(&(struct reference){kind, tracker->at, target, value}, tracker->context);
}

/* A register that is saved on the stack, or loaded from it. */
static void spill(struct tracker *tracker, uint32_t instruction, unsigned data, uint64_t slot)
{
	uint64_t unknown = 0,
		 *saved = slot < ARRAY_SIZE(tracker->stack) ? &tracker->stack[slot] : &unknown;

	if (instruction & LOAD_BIT)
		tracker->registers[data] = *saved;
	else
		*saved = tracker->registers[data];
}

static void transfer(struct tracker *tracker, uint32_t instruction, unsigned data, uint64_t base,
		     uint64_t offset, bool is_wide)
{
	uint64_t address = base + offset, *value = &tracker->registers[data];
	bool is_known = base >= LOWEST_ADDRESS;

	if (is_wide && (instruction >> 5 & 31) == SP) {
		spill(tracker, instruction, data, offset / 8);
	} else if (!(instruction & LOAD_BIT)) {
		if (is_known && (is_wide || *value))
			report(tracker, is_wide ? REFERENCE_STORE : REFERENCE_SET, address, *value);
	} else {
		*value = 0;
		if (is_known && is_wide && got_read(tracker->got, address, value))
			report(tracker, REFERENCE_ADDRESS, *value, 0);
		else if (is_known && is_wide)
			report(tracker, REFERENCE_LOAD, address, 0);
	}
}

static void track_memory(struct tracker *tracker, uint32_t instruction)
{
	unsigned data = instruction & 31, second = instruction >> 10 & 31;
	uint64_t *base = &tracker->registers[instruction >> 5 & 31], from = *base;
	bool is_wide = instruction >> 30 & 1;

	if (instruction & VECTOR_BIT)
		return;
	if ((instruction & 0xbf800000) == 0xb9000000) { /* ldr, str */
		transfer(tracker, instruction, data, from,
			 immediate12(instruction) << (2 + is_wide), is_wide);
	} else if ((instruction & 0xbfbffc00) == 0x889ffc00) { /* ldar, stlr */
		transfer(tracker, instruction, data, from, 0, is_wide);
	} else if ((instruction & 0xff800000) == 0xa9000000) { /* ldp, stp */
		uint64_t offset = sign_extend(instruction >> 15, 7) * 8;

		transfer(tracker, instruction, data, from, offset, true);
		transfer(tracker, instruction, second, from, offset + 8, true);
	} else if ((instruction & 0x38000000) == 0x28000000) { /* the other pairs */
		if (instruction & LOAD_BIT)
			tracker->registers[data] = tracker->registers[second] = 0;
	} else {
		if (instruction & 0x00c00000) /* the other loads */
			tracker->registers[data] = 0;
		if ((instruction & 0x3b200400) == 0x38000400) /* the base is written back */
			*base = 0;
	}
}

static struct branch *branch_to(struct tracker *tracker, uint64_t target)
{
	return &tracker->branches[target % ARRAY_SIZE(tracker->branches)];
}

static void remember_branch(struct tracker *tracker, int64_t distance)
{
	uint64_t target = tracker->at + distance;
	struct branch *branch = branch_to(tracker, target);

	if (distance > 0 && branch->target != target) {
		branch->target = target;
		memcpy(branch->registers, tracker->registers, sizeof(branch->registers));
	}
}

static bool resume_branch(struct tracker *tracker)
{
	const struct branch *branch = branch_to(tracker, tracker->at + 4);

	if (branch->target != tracker->at + 4)
		return false;
	memcpy(tracker->registers, branch->registers, sizeof(tracker->registers));
	return true;
}

static void end_block(struct tracker *tracker)
{
	if (!resume_branch(tracker))
		memset(tracker->registers, 0, sizeof(tracker->registers));
}

static void track_branch(struct tracker *tracker, uint32_t instruction)
{
	bool is_direct = (instruction & 0x7c000000) == 0x14000000; /* b, bl */
	bool is_call = (instruction & 0xfffffc1f) == BLR || (is_direct && instruction >> 31);
	uint64_t target = branch_target(instruction, tracker->at);

	if (is_direct)
		report(tracker, REFERENCE_CALL, target, 0);
	if (is_call) {
		memset(tracker->registers, 0, FIRST_PRESERVED * sizeof(tracker->registers[0]));
		resume_branch(tracker); /* it may never return */
	} else if (is_direct) {
		remember_branch(tracker, (int64_t)(target - tracker->at));
		end_block(tracker);
	} else if (instruction >> 24 == 0x54 ||
		   (instruction & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
		remember_branch(tracker, sign_extend(instruction >> 5, 19) * 4);
	} else if ((instruction & 0x7e000000) == 0x36000000) { /* tbz */
		remember_branch(tracker, sign_extend(instruction >> 5, 14) * 4);
	} else if (instruction >> 24 == 0xd6) { /* ret, br */
		end_block(tracker);
	} else if (instruction == NOP) {
		resume_branch(tracker);
	}
}

static void track_arithmetic(struct tracker *tracker, uint32_t instruction)
{
	uint64_t source = tracker->registers[instruction >> 5 & 31], result = 0;

	if (is_adrp(instruction)) {
		result = adrp_page(instruction, tracker->at);
	} else if (is_small_constant(instruction)) {
		result = immediate16(instruction);
	} else if ((instruction & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		result = tracker->registers[instruction >> 16 & 31];
	} else if (is_add_immediate(instruction) && source >= LOWEST_ADDRESS) {
		result = source + immediate12(instruction);
		report(tracker, REFERENCE_ADDRESS, result, 0);
	}
	tracker->registers[instruction & 31] = result;
}

static void scan(const struct code *code, const struct got *got, reference_visitor *visit,
		 void *context)
{
	struct tracker tracker = {.got = got, .visit = visit, .context = context};

	for (size_t at = 0; at + 4 <= code->size; at += 4) {
		uint32_t instruction = instruction_at(code->bytes + at);

		tracker.at = code->address + at;
		if ((instruction & PAIR_MASK) == STP_FP_LR) /* a new function */
			memset(tracker.stack, 0, sizeof(tracker.stack));
		else if ((instruction & 0x0a000000) == 0x08000000)
			track_memory(&tracker, instruction);
		else if ((instruction & 0x1c000000) == 0x14000000)
			track_branch(&tracker, instruction);
		else if ((instruction & 0x0e000000) != 0x0e000000) /* not floating point */
			track_arithmetic(&tracker, instruction);
		tracker.registers[SP] = 0;
	}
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
	.exit_point = exit_point,
	.is_nop = is_nop,
	.first_push_end = first_push_end,
	.scan = scan,
	.returned_constant = returned_constant,
	.is_returning = is_returning,
	.call_target = call_target,
	.dropped_after_call = dropped_after_call,
	.sp_before_intrinsic = aarch64_sp_before_intrinsic,
	.z_address = z_address,
	.dwarf_sp = 31,
	.dwarf_fp = 29,
	.has_link_register = true,
	.address_mask = (UINT64_C(1) << 48) - 1,
};
