/* The code that the JVM has generated: compiled methods, the interpreter and stubs. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct jvm;

struct code_heap {
	uint64_t start, end, segment_map;
	unsigned segment_shift;
};

struct stub {
	uint64_t start, end, name;
};

/* The parts that never change once the VM is up. */
struct code_cache {
	VEC(struct code_heap) heaps;
	uint64_t interpreter_start, interpreter_end;
	VEC(struct stub) stubs;
	uint64_t newest_stub;
};

void code_cache_free(struct code_cache *cache);
bool code_cache_holds(struct jvm *jvm, uint64_t pc);
bool code_cache_interprets(struct jvm *jvm, uint64_t pc);

struct blob {
	uint64_t address, code, name;
	uint64_t frame_bytes;
	uint64_t frame_complete; /* the first address at which its frame is whole */

	/* Only for a compiled method. */
	uint64_t method;
	int32_t compile_id;
	uint8_t tier;
	uint64_t pcs, pcs_end, scopes, metadata;
};

/* False also where the code has been freed. */
bool blob_at(struct jvm *jvm, uint64_t pc, struct blob *blob);
/* Whether a compiled method is still the one that blob_at() found. */
bool blob_is_unchanged(const struct jvm *jvm, const struct blob *blob);
/* The name of the stub at `pc`, or else of its whole blob, in jvm->frame_names. May be NULL. */
const char *blob_stub_name(struct jvm *jvm, const struct blob *blob, uint64_t pc);

/* One method of those that are inlined at a place in compiled code. */
struct scope {
	uint64_t method;
	int64_t bci;
	uint32_t caller; /* 0 for the compiled method itself */
};

/* The innermost scope that is recorded for `pc` or, unless `exactly`, next after it. 0: none. */
uint32_t blob_find_scope(const struct jvm *jvm, const struct blob *blob, uint64_t pc, bool exactly);
bool blob_read_scope(const struct jvm *jvm, const struct blob *blob, uint32_t offset,
		     struct scope *scope);
