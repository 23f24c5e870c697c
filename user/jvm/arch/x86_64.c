#include "jvm/arch/arch.h"
#include "jvm/arch/intrinsics.h"

#include <string.h>

#define CALL 0xe8 /* and jmp is the next */
#define INT3 0xcc
#define LEA 0x8d
#define MOV_CONSTANT 0xc7
#define MOV_EAX 0xb8
#define MOV_LOAD 0x8b
#define MOV_STORE 0x89
#define NOP 0x90
#define RET 0xc3
#define RIP_RELATIVE 0x05 /* in a ModRM byte */

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t nop5[] = {0x0f, 0x1f, 0x44, 0x00, 0x00};

#define STARTS_WITH(code, bytes) (!memcmp(code, bytes, sizeof(bytes)))

/*
 * The kernel emulates a push, but single-steps endbr64, which costs ten times as much. For a probe
 * on a 5-byte nop, Linux 6.18 and later map a trampoline into the process.
 */
static int probe_point(const uint8_t code[ARCH_ENTRY_BYTES])
{
	int at = 0;

	if (STARTS_WITH(code, endbr64))
		at += sizeof(endbr64);
	if (STARTS_WITH(code + at, nop5))
		at += sizeof(nop5);
	return code[at] == INT3 || STARTS_WITH(code + at, nop5) ? -1 : at;
}

static int exit_point(const uint8_t code[ARCH_ENTRY_BYTES])
{
	return code[0] == INT3 ? -1 : 0;
}

static bool is_nop(const uint8_t code[ARCH_ENTRY_BYTES])
{
	return code[0] == NOP;
}

static unsigned first_push_end(const uint8_t code[ARCH_ENTRY_BYTES])
{
	return MAX(probe_point(code), 0) + 4; /* a test and a branch alone take as much */
}

/* A lea or mov of 8 bytes, relative to the instruction pointer. `code` is at its ModRM byte. */
static bool decode_operand(const uint8_t *code, const struct got *got, struct reference *reference)
{
	if ((code[-2] & 0xfb) != 0x48)
		return false;
	if (code[-1] == LEA)
		reference->kind = REFERENCE_ADDRESS;
	else if (code[-1] == MOV_LOAD)
		reference->kind = got_read(got, reference->target, &reference->target)
					  ? REFERENCE_ADDRESS
					  : REFERENCE_LOAD;
	else
		reference->kind = REFERENCE_STORE;
	return code[-1] == LEA || code[-1] == MOV_LOAD || code[-1] == MOV_STORE;
}

/*
 * Tries every byte that could come just before a 32-bit displacement, so it needs no instruction
 * lengths. A stray match would have to hit the very address that is being looked for.
 */
static void scan(const struct code *code, const struct got *got, reference_visitor *visit,
		 void *context)
{
	for (size_t at = 2; at + 5 <= code->size; at++) {
		const uint8_t *byte = code->bytes + at;
		bool is_call = (*byte & 0xfe) == CALL;

		if (!is_call && (*byte & 0xc7) != RIP_RELATIVE)
			continue;

		struct reference reference = {REFERENCE_CALL, code->address + at,
					      code->address + at + 5 + int32_at(byte + 1), 0};

		if (!is_call && byte[-1] == MOV_CONSTANT && byte[-2] != 0x48 &&
		    at + 9 <= code->size) {
			reference.kind = REFERENCE_SET;
			reference.target += 4;
			reference.value = (uint32_t)int32_at(byte + 5);
		} else if (!is_call && !decode_operand(byte, got, &reference)) {
			continue;
		}
		visit(&reference, context);
	}
}

static int64_t returned_constant(const uint8_t code[ARCH_ENTRY_BYTES])
{
	static const uint8_t set_frame_pointer[] = {0x48, 0x89, 0xe5}, clear_eax[] = {0x31, 0xc0};
	int64_t value = -1;

	for (size_t at = MAX(probe_point(code), 0); at + 5 <= ARCH_ENTRY_BYTES;) {
		if (code[at] == RET)
			return value;
		if (code[at] == 0x55 || code[at] == 0x5d ||
		    code[at] == 0xc9) { /* push, pop, leave */
			at++;
		} else if (STARTS_WITH(code + at, set_frame_pointer)) {
			at += sizeof(set_frame_pointer);
		} else if (STARTS_WITH(code + at, clear_eax)) {
			value = 0;
			at += sizeof(clear_eax);
		} else if (code[at] == MOV_EAX) {
			value = (uint32_t)int32_at(code + at + 1);
			at += 5;
		} else {
			break;
		}
	}
	return -1;
}

/* What HotSpot's compilers put between the release of a frame and the ret. */
static size_t epilogue_length(const uint8_t *code)
{
	static const struct {
		uint8_t start[3], known, length;
	} instructions[] = {
		{{0x5d}, 1, 1},		    /* pop %rbp */
		{{0x49, 0x3b, 0x67}, 3, 4}, /* cmp poll(%r15),%rsp */
		{{0x49, 0x3b, 0xa7}, 3, 7}, /* the same, further into the thread */
		{{0x0f, 0x87}, 2, 6},	    /* ja */
		{{0x85, 0x05}, 2, 6},	    /* test %eax,page(%rip) */
		{{0x4d, 0x8b, 0x57}, 3, 4}, /* mov page(%r15),%r10 */
		{{0x4d, 0x8b, 0x97}, 3, 7}, /* the same, further into the thread */
		{{0x49, 0xba}, 2, 10},	    /* movabs $page,%r10 */
		{{0x41, 0x85, 0x02}, 3, 3}, /* test %eax,(%r10) */
	};

	for (size_t i = 0; i < ARRAY_SIZE(instructions); i++)
		if (!memcmp(code, instructions[i].start, instructions[i].known))
			return instructions[i].length;
	return 0;
}

static bool is_returning(const uint8_t code[ARCH_ENTRY_BYTES])
{
	for (size_t at = 0, length = 1; length && at + 3 <= ARCH_ENTRY_BYTES; at += length) {
		if (code[at] == RET)
			return true;
		length = epilogue_length(code + at);
	}
	return false;
}

static uint64_t call_target(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address)
{
	static const uint8_t movabs_r10[] = {0x49, 0xba}, call_r10[] = {0x41, 0xff, 0xd2};
	const uint8_t *end = code + ARCH_CALL_BYTES;
	uint64_t absolute;

	if (STARTS_WITH(end - 13, movabs_r10) && STARTS_WITH(end - 3, call_r10)) {
		memcpy(&absolute, end - 11, sizeof(absolute));
		return absolute;
	}
	return end[-5] == CALL ? return_address + int32_at(end - 4) : 0;
}

static unsigned dropped_after_call(const uint8_t code[ARCH_ENTRY_BYTES] UNUSED)
{
	return 0;
}

/* One of bits 12 to 15 is set, and the address starts just above it. */
static uint64_t z_address(uint64_t reference)
{
	return reference >> (12 + __builtin_ffs((int)(reference >> 12 & 0xf)));
}

const struct arch arch_x86_64 = {
	.probe_point = probe_point,
	.exit_point = exit_point,
	.is_nop = is_nop,
	.first_push_end = first_push_end,
	.scan = scan,
	.returned_constant = returned_constant,
	.is_returning = is_returning,
	.call_target = call_target,
	.dropped_after_call = dropped_after_call,
	.sp_before_intrinsic = x86_64_sp_before_intrinsic,
	.z_address = z_address,
	.dwarf_sp = 7,
	.dwarf_fp = 6,
	.address_mask = UINT64_MAX,
};
