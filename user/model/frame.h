/* One frame of a stack. Stacks are arrays of these, innermost first. */
#pragma once

#include "base/arena.h"

enum frame_kind {
	FRAME_INTERPRETED,
	FRAME_COMPILED,
	FRAME_INLINED, /* into the next frame */
	FRAME_STUB,    /* generated code with no Java method: arraycopy, zeroing, adapters */
	FRAME_NATIVE,  /* the VM's own code, or a library's */
};

struct frame {
	const char *name; /* "pkg.Class.name", a stub's name, or a demangled symbol */
	int32_t line;	  /* 0: not known */
	uint8_t kind;
	uint8_t tier; /* 1 to 3: C1; 4: C2; else 0 */
};

static inline bool frame_is_java(const struct frame *frame)
{
	return frame->kind <= FRAME_INLINED;
}

struct frame *frames_copy(struct arena *arena, const struct frame *frames, size_t depth);
