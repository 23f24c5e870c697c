/*
 * Tells an inlined intrinsic from the compiled code around it.
 *
 * For String.indexOf, compareTo, equals, hashCode and their like, C2 pastes hand-written assembly
 * into the method, and keeps no record of where. It matters twice: no flag puts a poll into such a
 * loop, and some of them move the stack pointer, which compiled code otherwise never does.
 *
 * So the instructions must tell. The loops around the pc are found by their backward branches. One
 * is hand-written if it has a form that C2 never generates. Above all, C2 closes a loop with a
 * comparison, whereas a person lets the step of the counter set the flags.
 */
#include "jvm/arch/intrinsics.h"

#include "jvm/arch/arch.h"

#define STACK_ALIGNMENT 16
/* x86-64's indexOf copies two short strings to the stack at most, and saves four registers. */
#define SEARCH_STACK_BYTES 64
/* AArch64's indexOf keeps a table on the stack, with a skip for each byte value. */
#define SKIP_TABLE_BYTES 256

/* From its first instruction up to the branch that closes it. */
struct loop {
	const uint8_t *begin, *branch;
};

/* Whether a branch at `branch` to `distance` bytes from there closes a short loop around the pc. */
static bool closes_loop(const uint8_t *code, int branch, int64_t distance, struct loop *loop)
{
	int64_t begin = branch + distance;

	if (distance >= 0 || begin < 0 || begin > ARCH_LOOP_BYTES)
		return false;
	*loop = (struct loop){code + begin, code + branch};
	return true;
}

static int64_t x86_64_branch_distance(const uint8_t *code)
{
	if ((code[0] & 0xf0) == 0x70 || code[0] == 0xeb) /* jcc, jmp */
		return 2 + (int8_t)code[1];
	if (code[0] == 0x0f && (code[1] & 0xf0) == 0x80)
		return 6 + (int64_t)int32_at(code + 2);
	return 0;
}

/* Of an instruction that has a three-byte VEX prefix, or else the older escape bytes. */
static int count_opcode(const struct loop *loop, uint8_t map, uint8_t escape, uint8_t opcode)
{
	int count = 0;

	for (const uint8_t *at = loop->begin; at + 4 <= loop->branch; at++)
		count += at[3] == opcode &&
			 ((at[0] == 0xc4 && (at[1] & 0x1f) == map && (at[2] & 3) == 1) ||
			  (at[1] == 0x0f && at[2] == escape));
	return count;
}

static bool has_pcmpestri(const struct loop *loop)
{
	return count_opcode(loop, 3, 0x3a, 0x61);
}

/* hashCode: one scalar imul, and then a vpmulld for each of four partial sums. */
static bool is_vector_hash(const struct loop *loop)
{
	const uint8_t *first = loop->begin + ((loop->begin[0] & 0xf0) == 0x40);

	return first[0] == 0x0f && first[1] == 0xaf && count_opcode(loop, 2, 0x38, 0x40) == 4;
}

/* An add or sub of a small constant to a register, and at once a jne, jge or jle. */
static bool x86_64_branches_on_step(const struct loop *loop)
{
	const uint8_t *step = loop->branch - 3;
	uint8_t condition = loop->branch[loop->branch[0] == 0x0f] & 0x0f;

	return step >= loop->begin && step[0] == 0x83 &&
	       ((step[1] & 0xf8) == 0xc0 || (step[1] & 0xf8) == 0xe8) &&
	       (condition == 0x5 || condition == 0xd || condition == 0xe);
}

/* A new array is cleared by one instruction. */
static bool is_rep_stos(const uint8_t *code)
{
	return code[0] == 0xf3 && (code[1 + (code[1] == 0x48)] & 0xfe) == 0xaa;
}

uint64_t x86_64_sp_before_intrinsic(const uint8_t *code, uint64_t sp, uint64_t top)
{
	/* compareTo pushes one word. indexOf pushes several, and the old stack pointer last. */
	bool top_is_old_sp = top > sp && top - sp <= SEARCH_STACK_BYTES && !(top % STACK_ALIGNMENT);
	bool is_intrinsic = is_rep_stos(code + ARCH_LOOP_BYTES);
	struct loop loop;

	for (int at = ARCH_LOOP_BYTES; at + 6 <= 2 * ARCH_LOOP_BYTES; at++) {
		if (!closes_loop(code, at, x86_64_branch_distance(code + at), &loop))
			continue;
		if (has_pcmpestri(&loop) && top_is_old_sp)
			return top;
		is_intrinsic |= has_pcmpestri(&loop) || x86_64_branches_on_step(&loop) ||
				is_vector_hash(&loop);
	}
	return is_intrinsic ? sp + sp % STACK_ALIGNMENT : 0;
}

static int64_t aarch64_branch_distance(uint32_t instruction)
{
	if (instruction >> 24 == 0x54 || (instruction & 0x7e000000) == 0x34000000) /* b.cond, cbz */
		return (int64_t)((int32_t)(instruction << 8) >> 13) * 4;
	if (instruction >> 26 == 0x05) /* b */
		return (int64_t)((int32_t)(instruction << 6) >> 6) * 4;
	return 0;
}

/* ldrb from sp plus a register. */
static bool reads_skip_table(uint32_t instruction)
{
	return (instruction & 0xffe00fe0) == 0x38600be0;
}

/* A load or store that then advances its base, which C2 only does to the stack pointer. */
static bool advances_pointer(uint32_t instruction)
{
	return (instruction >> 5 & 31) != 31 &&
	       ((instruction & 0x3b200400) == 0x38000400 || /* of one register */
		(instruction & 0x3a800000) == 0x28800000 || /* of a pair */
		(instruction & 0xbf800000) == 0x0c800000);  /* of vectors */
}

/* An adds or subs of a constant that keeps its result, and at once a b.cond other than b.vc. */
static bool aarch64_branches_on_step(const struct loop *loop)
{
	uint32_t step = int32_at(loop->branch - 4), branch = int32_at(loop->branch);

	return (step & 0x3f800000) == 0x31000000 && (step & 31) != 31 && branch >> 24 == 0x54 &&
	       (branch & 0xe) != 0x6;
}

uint64_t aarch64_sp_before_intrinsic(const uint8_t *code, uint64_t sp, uint64_t top UNUSED)
{
	bool is_intrinsic = false;
	struct loop loop;

	for (int at = ARCH_LOOP_BYTES; at < 2 * ARCH_LOOP_BYTES; at += 4) {
		if (!closes_loop(code, at, aarch64_branch_distance(int32_at(code + at)), &loop))
			continue;
		is_intrinsic |= aarch64_branches_on_step(&loop);
		for (const uint8_t *next = loop.begin; next < loop.branch; next += 4) {
			if (reads_skip_table(int32_at(next)))
				return sp + SKIP_TABLE_BYTES;
			is_intrinsic |= advances_pointer(int32_at(next));
		}
	}
	return is_intrinsic ? sp : 0;
}
