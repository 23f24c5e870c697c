/* All that depends on the instruction set. Each is built on every host, so tests cover both. */
#pragma once

#include <elf.h>
#include <string.h>

#include "base/util.h"

#define ARCH_ENTRY_BYTES 32
#define ARCH_CALL_BYTES 16
/* No loop of an intrinsic is longer. */
#define ARCH_LOOP_BYTES 128

enum reference_kind {
	REFERENCE_ADDRESS,
	REFERENCE_LOAD,	 /* of 8 bytes */
	REFERENCE_STORE, /* of 8 bytes */
	REFERENCE_SET,	 /* a store of a 4-byte constant */
	REFERENCE_CALL,	 /* or a jump */
};

struct reference {
	enum reference_kind kind;
	uint64_t at, target, value;
};

struct code {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

/* The global offset table, through which code reaches other files' variables. */
struct got {
	uint64_t address;
	uint8_t *bytes;
	size_t size;
};

static inline bool got_read(const struct got *got, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - got->address;

	if (offset >= got->size || got->size - offset < sizeof(*value))
		return false;
	memcpy(value, got->bytes + offset, sizeof(*value));
	return true;
}

static inline int32_t int32_at(const uint8_t *code)
{
	int32_t value;

	memcpy(&value, code, sizeof(value));
	return value;
}

typedef void reference_visitor(const struct reference *reference, void *context);

struct arch {
	/*
	 * Where to probe a function that starts with these bytes: a distance at which every call
	 * passes once with its arguments intact, or -1.
	 */
	int (*probe_point)(const uint8_t code[ARCH_ENTRY_BYTES]);
	/* The same for an exit, from just after the release of the frame. */
	int (*exit_point)(const uint8_t code[ARCH_ENTRY_BYTES]);
	/* The kind that marks a static probe. */
	bool (*is_nop)(const uint8_t code[ARCH_ENTRY_BYTES]);
	/* A function whose frame has begun by this distance has had no room for an early return. */
	unsigned (*first_push_end)(const uint8_t code[ARCH_ENTRY_BYTES]);

	/*
	 * Shows what compiled C++ refers to. It may miss a reference, or see one that is not there.
	 */
	void (*scan)(const struct code *code, const struct got *got, reference_visitor *visit,
		     void *context);
	/* For a function that only returns a constant, that constant; else -1. */
	int64_t (*returned_constant)(const uint8_t code[ARCH_ENTRY_BYTES]);

	/* Whether a compiled method that goes on with these bytes may have given up its frame. */
	bool (*is_returning)(const uint8_t code[ARCH_ENTRY_BYTES]);
	/* What the call that ends these bytes calls, or 0 where the bytes do not tell. */
	uint64_t (*call_target)(const uint8_t code[ARCH_CALL_BYTES], uint64_t return_address);
	/* How much compiled code drops from the stack as a call returns to these bytes. */
	unsigned (*dropped_after_call)(const uint8_t code[ARCH_ENTRY_BYTES]);
	/*
	 * Whether compiled code is in the loop of an inlined intrinsic: see intrinsics.c. `code`
	 * has ARCH_LOOP_BYTES on either side of the pc, and `top` is the word at `sp`. Returns
	 * where the stack pointer was as the intrinsic began, or 0 if this is none.
	 */
	uint64_t (*sp_before_intrinsic)(const uint8_t *code, uint64_t sp, uint64_t top);
	/* The address in a reference of generational ZGC. */
	uint64_t (*z_address)(uint64_t reference);

	unsigned dwarf_sp, dwarf_fp;
	/* A call leaves its return address in a register, not on the stack. */
	bool has_link_register;
	/* The bits of a return address that are not its signature. */
	uint64_t address_mask;
};

extern const struct arch arch_x86_64, arch_aarch64;

static inline const struct arch *arch_of(uint16_t machine)
{
	return machine == EM_X86_64 ? &arch_x86_64 : machine == EM_AARCH64 ? &arch_aarch64 : NULL;
}
