/*
 * Turns a snapshot of a thread into frames. The thread has moved on since, so its stack is read
 * from the copy alone. A stack is full of stale return addresses: each step must be confirmed.
 */
#include "jvm/elf/eh_frame.h"
#include "jvm/hotspot/metadata.h"

#define WORD INT64_C(8)
#define MAX_STEPS 256
/* What a stub may save between its frame's link and the copy of its frame pointer. */
#define MAX_SAVED_BYTES (16 * WORD)
#define INLINED_INTRINSIC "(an inlined String or array intrinsic)"
#define TIER_C2 4

/* An interpreted frame's slots, in words below its fp. The bytecode pointer's varies by release. */
enum {
	SENDER_SP_SLOT = 1,
	LAST_SP_SLOT,
	METHOD_SLOT,
	FIRST_BCP_SLOT = 7,
	LAST_BCP_SLOT = 9
};

/* What the frame at hand was doing. */
enum activity {
	RUNNING,      /* at any instruction */
	CALLING_LEAF, /* a stub or native code that needs no record of the place */
	CALLING_VM,   /* as the anchor says */
	CALLING_JAVA,
};

struct place {
	uint64_t pc, sp, fp;
	enum activity activity;
};

struct walk {
	struct jvm *jvm;
	const struct jvm_snapshot *snapshot;
	struct place at;
	uint64_t callee; /* the Method of the frame before, if that was compiled */
	bool used_anchor;
	struct frame *frames;
	size_t depth, capacity;
};

static bool stack_read(const struct walk *walk, uint64_t address, uint64_t *value)
{
	const struct jvm_snapshot *snapshot = walk->snapshot;
	uint64_t offset = address - snapshot->sp;

	if (offset > snapshot->stack_size || snapshot->stack_size - offset < sizeof(*value))
		return false;
	memcpy(value, (const char *)snapshot->stack + offset, sizeof(*value));
	return true;
}

static uint64_t stack_word(const struct walk *walk, uint64_t address)
{
	uint64_t value = 0;

	stack_read(walk, address, &value);
	return value;
}

static uint64_t unsigned_pc(const struct walk *walk, uint64_t pc)
{
	return pc & walk->jvm->arch->address_mask;
}

/* The caller whose fp and return address are saved just below `sp`, as in every full frame. */
static struct place caller_below(const struct walk *walk, uint64_t sp, enum activity activity)
{
	return (struct place){unsigned_pc(walk, stack_word(walk, sp - WORD)), sp,
			      stack_word(walk, sp - 2 * WORD), activity};
}

static bool add_frame(struct walk *walk, struct frame frame)
{
	if (!frame.name || walk->depth == walk->capacity)
		return false;
	walk->frames[walk->depth++] = frame;
	return true;
}

static bool add_method(struct walk *walk, const struct method *method, uint64_t bci,
		       enum frame_kind kind, uint8_t tier)
{
	return add_frame(walk, (struct frame){method_name(walk->jvm, method),
					      method_line(walk->jvm, method, bci), kind, tier});
}

static uint64_t call_target(const struct walk *walk, uint64_t return_address)
{
	uint8_t code[ARCH_CALL_BYTES];

	if (!memory_read(walk->jvm->memory, return_address - sizeof(code), code, sizeof(code)))
		return 0;
	return walk->jvm->arch->call_target(code, return_address);
}

/* The anchor names the last Java frame of a thread that is in the VM or in native code. */
static bool go_to_anchor(struct walk *walk)
{
	const uint64_t *anchor = walk->snapshot->anchor;
	uint64_t pc = anchor[1] ? anchor[1] : stack_word(walk, anchor[0] - WORD);

	if (!anchor[0] || walk->used_anchor)
		return false;
	walk->used_anchor = true;
	walk->at = (struct place){unsigned_pc(walk, pc), anchor[0], anchor[2], CALLING_VM};
	return code_cache_holds(walk->jvm, walk->at.pc);
}

static bool find_unwind_row(const struct walk *walk, const struct module *module, uint64_t pc,
			    struct eh_row *row)
{
	/* The vDSO, as in System.nanoTime(), is no file, but is built with frame pointers. */
	if (!module->mapping.inode) {
		*row = (struct eh_row){.base = EH_FP,
				       .offset = 2 * WORD,
				       .fp_slot = -2 * WORD,
				       .return_slot = -WORD};
		return true;
	}
	if (!module->library)
		return false;

	const Elf64_Shdr *plt = elf_file_section(&module->library->elf, ".plt");

	/* AArch64's linker writes no tables for its stubs, which leave sp and lr as they are. */
	if (walk->jvm->arch->has_link_register && plt &&
	    pc - module->bias - plt->sh_addr < plt->sh_size) {
		*row = (struct eh_row){.base = EH_SP};
		return true;
	}
	return eh_frame_row_at(&module->library->elf, pc - module->bias, row);
}

static bool leave_native(struct walk *walk, const struct module *module, uint64_t pc)
{
	struct place caller = {
		.pc = walk->snapshot->lr, .fp = walk->at.fp, .activity = CALLING_LEAF};
	struct eh_row row;

	if (!find_unwind_row(walk, module, pc, &row))
		return false;
	caller.sp = (row.base == EH_SP ? walk->at.sp : walk->at.fp) + row.offset;
	if (row.return_slot ? !stack_read(walk, caller.sp + row.return_slot, &caller.pc)
			    : walk->at.activity != RUNNING)
		return false;
	/* In an epilogue the slot is below sp, and the register is restored already. */
	if (row.fp_slot)
		stack_read(walk, caller.sp + row.fp_slot, &caller.fp);
	if (caller.sp < walk->at.sp)
		return false;
	caller.pc = unsigned_pc(walk, caller.pc);
	walk->at = caller;
	return true;
}

static bool step_native(struct walk *walk)
{
	struct jvm *jvm = walk->jvm;
	/* A call that never returns can be the last instruction of its function. */
	uint64_t pc = walk->at.pc - (walk->at.activity != RUNNING);
	struct module *module = modules_find(&jvm->modules, jvm->process, pc);

	if (!module)
		return go_to_anchor(walk);

	const char *name = module_name_at(module, pc, &jvm->frame_names);
	bool repeats = walk->depth && same_text(walk->frames[walk->depth - 1].name, name);
	/* Deep VM code must not crowd out the Java frames. */
	bool has_room = !walk->snapshot->anchor[0] || walk->depth < (walk->capacity + 1) / 2;

	if (!repeats && has_room &&
	    !add_frame(walk, (struct frame){.name = name, .kind = FRAME_NATIVE}))
		return false;
	if (!leave_native(walk, module, pc))
		return go_to_anchor(walk);
	return walk->snapshot->anchor[0] && code_cache_holds(jvm, walk->at.pc) ? go_to_anchor(walk)
									       : true;
}

static uint64_t saved_bci(const struct walk *walk, const struct method *method)
{
	for (int slot = FIRST_BCP_SLOT; slot <= LAST_BCP_SLOT; slot++) {
		uint64_t bci = stack_word(walk, walk->at.fp - slot * WORD) - method->bytecodes;

		if (bci < method->length)
			return bci;
	}
	return UINT64_MAX;
}

static bool step_interpreted(struct walk *walk)
{
	uint64_t fp = walk->at.fp, last_sp;
	struct method method;

	/*
	 * Until a method has its frame, fp may belong to any older interpreted frame. Those are all
	 * in a call to Java, which is when last_sp is set.
	 */
	if (fp < walk->at.sp || !stack_read(walk, fp - LAST_SP_SLOT * WORD, &last_sp) ||
	    (last_sp != 0) != (walk->at.activity == CALLING_JAVA) ||
	    !method_read(walk->jvm, stack_word(walk, fp - METHOD_SLOT * WORD), &method))
		return false;

	uint64_t bci = saved_bci(walk, &method);

	if (method.length && bci == UINT64_MAX)
		return false;
	/* The slot is only written before a call. */
	if (walk->at.activity == RUNNING)
		bci = walk->snapshot->bcp - method.bytecodes;
	else if (walk->at.activity == CALLING_LEAF)
		bci = UINT64_MAX;
	if (!add_method(walk, &method, bci, FRAME_INTERPRETED, 0))
		return false;
	walk->at = caller_below(walk, fp + 2 * WORD, CALLING_JAVA);
	/*
	 * An adapter may have grown a compiled caller's frame. An interpreted one is found by fp:
	 * on AArch64 its sp lies below its whole expression stack, and so may lie below this frame.
	 */
	if (!code_cache_interprets(walk->jvm, walk->at.pc))
		walk->at.sp = stack_word(walk, fp - SENDER_SP_SLOT * WORD);
	walk->callee = 0;
	return walk->at.sp > fp;
}

static bool add_scopes(struct walk *walk, const struct blob *blob, uint32_t offset)
{
	struct scope scope = {.method = blob->method, .bci = -1};
	struct method method;

	do {
		if ((offset && !blob_read_scope(walk->jvm, blob, offset, &scope)) ||
		    !method_read(walk->jvm, scope.method, &method))
			return false;
		if (walk->depth == walk->capacity)
			break;
		if (!add_method(walk, &method, scope.bci,
				scope.caller ? FRAME_INLINED : FRAME_COMPILED, blob->tier))
			return false;
		offset = scope.caller;
	} while (offset);
	return blob_is_unchanged(walk->jvm, blob);
}

/* Without DebugNonSafepoints, the nearest record is a call or a poll that may be far away. */
static uint32_t scope_here(const struct walk *walk, const struct blob *blob)
{
	const struct jvm *jvm = walk->jvm;

	/* A record is for the instructions that end at it. */
	if (walk->at.activity == RUNNING)
		return jvm->maps_every_pc ? blob_find_scope(jvm, blob, walk->at.pc + 1, false) : 0;
	return blob_find_scope(jvm, blob, walk->at.pc,
			       walk->at.activity != CALLING_LEAF || !jvm->maps_every_pc);
}

/* Whether this call site is bound to some other compiled method than the one we came from. */
static bool calls_another_method(struct walk *walk, const struct blob *caller)
{
	struct blob target;

	/* Method handle intrinsics have no tier and jump on; a trampoline lies in the caller. */
	return walk->callee && blob_at(walk->jvm, call_target(walk, walk->at.pc), &target) &&
	       target.tier && target.method != walk->callee && target.address != caller->address;
}

static bool leave_compiled(struct walk *walk, const struct blob *blob)
{
	const struct arch *arch = walk->jvm->arch;
	uint64_t sp = walk->at.sp;
	uint8_t code[ARCH_ENTRY_BYTES];

	if (walk->at.activity == RUNNING || walk->at.activity == CALLING_LEAF) {
		if (walk->at.pc < blob->frame_complete ||
		    !memory_read(walk->jvm->memory, walk->at.pc, code, sizeof(code)))
			return false;
		if (walk->at.activity == CALLING_LEAF)
			sp += arch->dropped_after_call(code);
		else if (arch->is_returning(code))
			return false;
	}
	walk->at = caller_below(walk, sp + blob->frame_bytes, CALLING_JAVA);
	walk->callee = blob->method;
	return blob->frame_bytes;
}

/* Other code may have taken the place of what ran. Its frame is then likely of another size. */
static bool frame_fits_stack(struct walk *walk)
{
	uint64_t return_address;

	return !stack_read(walk, walk->at.sp - WORD, &return_address) ||
	       code_cache_holds(walk->jvm, walk->at.pc);
}

/* It has no frame of its own, but is shown as one: unlike a counted loop, it never gets polls. */
static void leave_inlined_intrinsic(struct walk *walk)
{
	uint8_t code[2 * ARCH_LOOP_BYTES];
	uint64_t sp;

	if (!memory_read(walk->jvm->memory, walk->at.pc - ARCH_LOOP_BYTES, code, sizeof(code)))
		return;
	sp = walk->jvm->arch->sp_before_intrinsic(code, walk->at.sp, stack_word(walk, walk->at.sp));
	if (sp && add_frame(walk, (struct frame){.name = INLINED_INTRINSIC, .kind = FRAME_STUB}))
		walk->at.sp = sp;
}

static bool step_compiled(struct walk *walk, const struct blob *blob)
{
	bool is_running = walk->at.activity == RUNNING;
	uint32_t scope = scope_here(walk, blob);
	size_t depth = walk->depth;

	if (walk->at.activity == CALLING_JAVA && (!scope || calls_another_method(walk, blob)))
		return false;
	if (is_running && blob->tier == TIER_C2)
		leave_inlined_intrinsic(walk);
	if (add_scopes(walk, blob, scope)) {
		if (!leave_compiled(walk, blob))
			return false;
		if (!is_running || frame_fits_stack(walk))
			return true;
	}
	walk->depth = depth;
	return false;
}

/* Stubs of one blob jump into each other, so any call into the blob will do. */
static bool is_call_into(struct walk *walk, const struct place *caller, const struct blob *blob)
{
	struct blob target;

	return caller->sp >= walk->at.sp && code_cache_holds(walk->jvm, caller->pc) &&
	       blob_at(walk->jvm, call_target(walk, caller->pc), &target) &&
	       target.address == blob->address;
}

/*
 * Some stubs, such as SHA-512's, need the frame pointer for their own data, and save it first. It
 * is then a word that points a little way up the stack, to a call of this stub from a whole frame.
 */
static bool leave_by_saved_fp(struct walk *walk, const struct blob *blob)
{
	uint64_t fp;

	for (uint64_t slot = walk->at.sp; stack_read(walk, slot, &fp); slot += WORD) {
		struct place place = caller_below(walk, fp + 2 * WORD, CALLING_LEAF);
		struct blob caller;

		if (fp > slot && fp - slot <= MAX_SAVED_BYTES && is_call_into(walk, &place, blob) &&
		    blob_at(walk->jvm, place.pc, &caller) && caller.method &&
		    code_cache_holds(walk->jvm,
				     caller_below(walk, place.sp + caller.frame_bytes, 0).pc)) {
			walk->at = place;
			return true;
		}
	}
	return false;
}

/* Nothing records a leaf stub's frame. Most have one, some none: the call instruction decides. */
static bool leave_leaf_stub(struct walk *walk, const struct blob *blob)
{
	struct place framed = caller_below(walk, walk->at.fp + 2 * WORD, CALLING_LEAF);
	struct place bare = {stack_word(walk, walk->at.sp), walk->at.sp + WORD, walk->at.fp,
			     CALLING_LEAF};
	struct blob caller;

	if (walk->jvm->arch->has_link_register) {
		bare.pc = unsigned_pc(walk, walk->snapshot->lr);
		bare.sp = walk->at.sp;
	}
	if (is_call_into(walk, &framed, blob))
		walk->at = framed;
	else if (walk->at.activity == RUNNING && is_call_into(walk, &bare, blob) &&
		 blob_at(walk->jvm, bare.pc, &caller) && caller.method)
		walk->at = bare;
	else
		return walk->snapshot->anchor[0] ? go_to_anchor(walk)
						 : leave_by_saved_fp(walk, blob);
	return true;
}

static bool step_stub(struct walk *walk, const struct blob *blob)
{
	/* Java code is called from a stub only at the bottom of a run of Java frames. */
	if (walk->at.activity == CALLING_JAVA)
		return false;
	/* The stubs that lead into the VM say nothing that the VM's own frames do not. */
	if (walk->at.activity == CALLING_VM) {
		walk->at = caller_below(walk, walk->at.sp + blob->frame_bytes, CALLING_VM);
		return blob->frame_bytes;
	}
	if (!add_frame(walk, (struct frame){.name = blob_stub_name(walk->jvm, blob, walk->at.pc),
					    .kind = FRAME_STUB}))
		return false;
	return blob->frame_bytes ? go_to_anchor(walk) : leave_leaf_stub(walk, blob);
}

static bool step(struct walk *walk)
{
	struct blob blob;

	if (!code_cache_holds(walk->jvm, walk->at.pc))
		return walk->at.activity <= CALLING_LEAF && step_native(walk);
	if (code_cache_interprets(walk->jvm, walk->at.pc))
		return step_interpreted(walk);
	if (!blob_at(walk->jvm, walk->at.pc, &blob))
		return false;
	return blob.method ? step_compiled(walk, &blob) : step_stub(walk, &blob);
}

size_t jvm_unwind(struct jvm *jvm, const struct jvm_snapshot *snapshot, struct frame *frames,
		  size_t capacity)
{
	struct walk walk = {
		.jvm = jvm,
		.snapshot = snapshot,
		.at = {snapshot->pc, snapshot->sp, snapshot->fp, RUNNING},
		.frames = frames,
		.capacity = capacity,
	};

	arena_reset(&jvm->frame_names);
	/* A frame takes some twenty reads of few pages. Code that changes meanwhile is noticed. */
	jvm->memory = memory_cached(jvm->memory);
	for (int steps = 0; jvm->arch && steps < MAX_STEPS && walk.depth < capacity; steps++)
		if (!step(&walk))
			break;
	free(jvm->memory.cache);
	jvm->memory = memory_uncached(jvm->memory);
	return walk.depth;
}

bool jvm_compiled_method(struct jvm *jvm, uint64_t pc, struct jvm_compiled *compiled)
{
	struct method method;
	struct blob blob;

	arena_reset(&jvm->frame_names);
	if (!blob_at(jvm, pc, &blob) || !blob.method || !method_read(jvm, blob.method, &method))
		return false;
	*compiled = (struct jvm_compiled){
		.name = method_name(jvm, &method),
		.method = blob.method,
		.tier = blob.tier,
		.not_c2_compilable = method_is_not_c2_compilable(jvm, blob.method),
	};
	return compiled->name && blob_is_unchanged(jvm, &blob);
}
