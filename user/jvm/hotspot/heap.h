/* Objects in the Java heap, read while the collector may be moving them. */
#pragma once

#include "jvm/internal.h"

struct heap {
	const struct jvm *jvm;
	bool has_narrow_references, has_narrow_classes, has_compact_headers, has_shifted_references;
	uint64_t stale_mask; /* ZGC: the colours of a reference that may be out of date */
	bool saw_stale;
};

struct heap heap_of(const struct jvm *jvm);
/* The object that a variable outside the heap refers to, or 0. */
uint64_t heap_root(struct heap *heap, uint64_t address);
uint64_t heap_field(struct heap *heap, uint64_t object, uint32_t offset);
uint64_t heap_class(const struct heap *heap, uint64_t object);
/* Where the elements of a byte or char array start. */
uint64_t heap_elements(const struct heap *heap, uint64_t array, uint32_t *length);
