#include "jvm/hotspot/heap.h"

#define FORWARDED 3 /* in the low bits of a header, whose others are then the new address */
#define FIRST_WITH_UNPADDED_ARRAYS 23

/* Some flags are gone from the releases where they are always on. */
static bool is_not_off(const struct jvm *jvm, const char *flag)
{
	int64_t value;

	return !jvm_info_flag(&jvm->info, flag, &value) || value;
}

static uint64_t z_global(const struct jvm *jvm, uint64_t globals, uint64_t field)
{
	return memory_word(jvm->memory,
			   memory_word(jvm->memory, memory_word(jvm->memory, globals) + field));
}

struct heap heap_of(const struct jvm *jvm)
{
	const struct vm_structs *vm = &jvm->vm;
	struct heap heap = {
		.jvm = jvm,
		.has_narrow_references = jvm_info_flag_is_set(&jvm->info, "UseCompressedOops"),
		.has_narrow_classes = is_not_off(jvm, "UseCompressedClassPointers"),
		.has_compact_headers = jvm_info_flag_is_set(&jvm->info, "UseCompactObjectHeaders"),
	};

	if (!jvm_info_flag_is_set(&jvm->info, "UseZGC"))
		return heap;
	heap.has_shifted_references =
		vm_has(vm->z_pointer_bad_mask) && is_not_off(jvm, "ZGenerational");
	if (heap.has_shifted_references)
		heap.stale_mask = z_global(jvm, vm->z_globals, vm->z_pointer_bad_mask);
	else if (vm_has(vm->x_globals))
		heap.stale_mask = z_global(jvm, vm->x_globals, vm->x_address_bad_mask);
	else
		heap.stale_mask = z_global(jvm, vm->z_globals, vm->z_address_bad_mask);
	if (!heap.stale_mask)
		heap.stale_mask = UINT64_MAX;
	return heap;
}

static uint64_t widen(const struct jvm *jvm, uint64_t narrow, uint64_t base, uint64_t shift)
{
	return narrow ? memory_word(jvm->memory, base) +
				(narrow << (memory_int(jvm->memory, shift) & 31))
		      : 0;
}

static uint64_t follow_forwarding(const struct heap *heap, uint64_t object)
{
	uint64_t header = memory_word(heap->jvm->memory, object);

	return (header & FORWARDED) == FORWARDED && header > FORWARDED ? header - FORWARDED
								       : object;
}

uint64_t heap_root(struct heap *heap, uint64_t address)
{
	uint64_t reference = memory_word(heap->jvm->memory, address);

	if (reference & heap->stale_mask)
		heap->saw_stale = true;
	if (heap->has_shifted_references)
		reference = heap->jvm->arch->z_address(reference);
	return follow_forwarding(heap, reference);
}

uint64_t heap_field(struct heap *heap, uint64_t object, uint32_t offset)
{
	const struct jvm *jvm = heap->jvm;

	if (!heap->has_narrow_references)
		return heap_root(heap, object + offset);
	return follow_forwarding(heap, widen(jvm, memory_uint(jvm->memory, object + offset, 4),
					     jvm->vm.oop_base, jvm->vm.oop_shift));
}

uint64_t heap_class(const struct heap *heap, uint64_t object)
{
	const struct jvm *jvm = heap->jvm;
	uint64_t narrow;

	if (heap->has_compact_headers)
		narrow = memory_word(jvm->memory, object) >> (jvm->vm.mark_class_shift & 63);
	else if (heap->has_narrow_classes)
		narrow = memory_uint(jvm->memory, object + 8, 4);
	else
		return memory_word(jvm->memory, object + 8);
	return widen(jvm, narrow, jvm->vm.class_base, jvm->vm.class_shift);
}

uint64_t heap_elements(const struct heap *heap, uint64_t array, uint32_t *length)
{
	unsigned header = heap->has_compact_headers ? 8 : heap->has_narrow_classes ? 12 : 16;
	unsigned start = header + sizeof(*length);

	*length = memory_int(heap->jvm->memory, array + header);
	return array +
	       (heap->jvm->info.feature < FIRST_WITH_UNPADDED_ARRAYS ? roundup(start, 8) : start);
}
