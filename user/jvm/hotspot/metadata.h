/* Java methods and classes, as the JVM keeps them outside the heap. */
#pragma once

#include "jvm/internal.h"

struct method {
	uint64_t bytecodes, length;
	bool has_lines;
	uint64_t pool, holder;
	uint16_t name_index;
};

/* False for what does not hang together as a Method, such as one that has been unloaded. */
bool method_read(const struct jvm *jvm, uint64_t address, struct method *method);
/* "pkg.Class.name" in jvm->frame_names, or NULL. */
const char *method_name(struct jvm *jvm, const struct method *method);
/* 0: not known. */
int32_t method_line(const struct jvm *jvm, const struct method *method, uint64_t bci);
bool method_is_not_c2_compilable(const struct jvm *jvm, uint64_t address);

/* "pkg.Class", cut to fit; empty where it returns false. */
bool class_dotted_name(const struct jvm *jvm, uint64_t class, char *name, size_t size);
bool class_is_named(const struct jvm *jvm, uint64_t class, const char *name);
/* Where an object has a field that this very class declares, or 0. */
uint32_t class_field_offset(const struct jvm *jvm, uint64_t class, const char *name);
