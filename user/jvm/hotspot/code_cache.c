#include "jvm/hotspot/code_cache.h"

#include "jvm/hotspot/stream.h"

#define MAX_HEAPS 8
#define MAX_STUBS 2048
#define MAX_HOPS 4096
#define MAX_FRAME_WORDS 65536
#define FREE_SEGMENT 0xff
#define HIGHEST_TIER 4
#define STUB_GROUP "Stub Generator "

void code_cache_free(struct code_cache *cache)
{
	vec_free(&cache->heaps);
	vec_free(&cache->stubs);
}

static void add_heap(struct jvm *jvm, uint64_t address)
{
	const struct vm_structs *vm = &jvm->vm;
	struct code_heap heap = {
		.start = memory_word(jvm->memory, address + vm->heap_memory + vm->space_start),
		.end = memory_word(jvm->memory, address + vm->heap_memory + vm->space_end),
		.segment_map =
			memory_word(jvm->memory, address + vm->heap_segment_map + vm->space_low),
		.segment_shift = memory_int(jvm->memory, address + vm->heap_segment_shift),
	};

	if (heap.start && heap.segment_shift < 16)
		*vec_push(&jvm->code.heaps) = heap;
}

static void find_heaps(struct jvm *jvm)
{
	const struct vm_structs *vm = &jvm->vm;

	if (jvm->code.heaps.count || !jvm->is_up)
		return;

	uint64_t array = memory_word(jvm->memory, vm->code_heaps);
	uint64_t heaps = memory_word(jvm->memory, array + vm->array_data);
	int64_t count = memory_int(jvm->memory, array + vm->array_length);
	uint64_t queue = memory_word(jvm->memory, vm->interpreter);

	add_heap(jvm, memory_word(jvm->memory, vm->code_heap));
	for (int64_t i = 0; i < MIN(count, MAX_HEAPS); i++)
		add_heap(jvm, memory_word(jvm->memory, heaps + i * 8));
	jvm->code.interpreter_start = memory_word(jvm->memory, queue + vm->queue_buffer);
	jvm->code.interpreter_end =
		jvm->code.interpreter_start + memory_uint(jvm->memory, queue + vm->queue_limit, 4);
}

static const struct code_heap *heap_at(struct jvm *jvm, uint64_t pc)
{
	find_heaps(jvm);
	vec_each(heap, &jvm->code.heaps)
		if (pc >= heap->start && pc < heap->end)
			return heap;
	return NULL;
}

bool code_cache_holds(struct jvm *jvm, uint64_t pc)
{
	return heap_at(jvm, pc);
}

bool code_cache_interprets(struct jvm *jvm, uint64_t pc)
{
	find_heaps(jvm);
	return pc >= jvm->code.interpreter_start && pc < jvm->code.interpreter_end;
}

/* The map has a byte for each segment: 0 where a block starts, else a distance to go back. */
static uint64_t block_at(const struct jvm *jvm, const struct code_heap *heap, uint64_t pc)
{
	uint64_t segment = (pc - heap->start) >> heap->segment_shift;

	for (int hop = 0; hop < MAX_HOPS; hop++) {
		uint8_t back;

		if (!memory_read(jvm->memory, heap->segment_map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			return 0;
		if (!back)
			return heap->start + (segment << heap->segment_shift);
		segment -= back;
	}
	return 0;
}

/* Over the releases the debug data has moved out of the blob, a part at a time. */
static void locate_debug_data(const struct vm_structs *vm, const struct excerpt *fields,
			      struct blob *blob)
{
	uint64_t pcs = excerpt_uint(fields, vm->nmethod_pcs_offset, 4);
	uint64_t scopes = excerpt_uint(fields, vm->nmethod_scopes_offset, 4);

	if (!vm_has(vm->nmethod_immutable_data)) {
		blob->pcs = blob->address + pcs;
		blob->pcs_end =
			blob->address + excerpt_uint(fields, vm->nmethod_dependencies_offset, 4);
		blob->scopes = vm_has(vm->nmethod_scopes_begin)
				       ? excerpt_uint(fields, vm->nmethod_scopes_begin, 8)
				       : blob->address + scopes;
		blob->metadata =
			blob->address + excerpt_uint(fields, vm->nmethod_metadata_offset, 4);
		return;
	}

	uint64_t data = excerpt_uint(fields, vm->nmethod_immutable_data, 8);

	blob->pcs = data + pcs;
	blob->pcs_end = blob->scopes = data + scopes;
	if (vm_has(vm->blob_mutable_data))
		blob->metadata = excerpt_uint(fields, vm->blob_mutable_data, 8) +
				 excerpt_uint(fields, vm->blob_relocation_size, 4);
	else
		blob->metadata = blob->address + excerpt_uint(fields, vm->blob_data_offset, 4) +
				 excerpt_uint(fields, vm->nmethod_metadata_offset, 2);
}

static bool is_nmethod(const struct jvm *jvm, const struct blob *blob)
{
	char name[sizeof("native nmethod") + 1];

	memory_string(jvm->memory, blob->name, name, sizeof(name));
	return !strcmp(name, "nmethod") || !strcmp(name, "native nmethod");
}

bool blob_at(struct jvm *jvm, uint64_t pc, struct blob *blob)
{
	const struct vm_structs *vm = &jvm->vm;
	const struct code_heap *heap = heap_at(jvm, pc);
	uint64_t block = heap ? block_at(jvm, heap, pc) : 0;
	struct excerpt fields;

	*blob = (struct blob){.address = block + vm->block_size};
	if (!block || !memory_uint(jvm->memory, block + vm->block_used, 1) ||
	    !excerpt_read(&fields, jvm->memory, blob->address, sizeof(fields.bytes)))
		return false;
	blob->name = excerpt_uint(&fields, vm->blob_name, 8);
	blob->code = vm_has(vm->blob_code_begin)
			     ? excerpt_uint(&fields, vm->blob_code_begin, 8)
			     : blob->address + excerpt_uint(&fields, vm->blob_code_offset, 4);
	if (pc < blob->code || pc - blob->address >= excerpt_uint(&fields, vm->blob_data_offset, 4))
		return false;

	uint64_t frame_words = excerpt_uint(&fields, vm->blob_frame_size, 4);

	blob->frame_bytes = frame_words <= MAX_FRAME_WORDS ? frame_words * 8 : 0;
	/* 16 bits wide in some releases. The -1 for "never" lies past most code either way. */
	blob->frame_complete = blob->code + excerpt_uint(&fields, vm->blob_frame_complete, 2);
	if (!is_nmethod(jvm, blob))
		return true;
	blob->method = excerpt_uint(&fields, vm->nmethod_method, 8);
	blob->compile_id = (int32_t)excerpt_uint(&fields, vm->nmethod_id, 4);
	blob->tier = excerpt_uint(&fields, vm->nmethod_tier, 1);
	locate_debug_data(vm, &fields, blob);
	return blob->method && blob->tier <= HIGHEST_TIER;
}

bool blob_is_unchanged(const struct jvm *jvm, const struct blob *blob)
{
	const struct vm_structs *vm = &jvm->vm;
	struct excerpt block;

	return excerpt_read(&block, memory_uncached(jvm->memory), blob->address - vm->block_size,
			    sizeof(block.bytes)) &&
	       excerpt_uint(&block, vm->block_used, 1) &&
	       excerpt_uint(&block, vm->block_size + vm->nmethod_method, 8) == blob->method &&
	       (int32_t)excerpt_uint(&block, vm->block_size + vm->nmethod_id, 4) ==
		       blob->compile_id;
}

/* Not in vmStructs. JDK 8 has an index before the two addresses. */
static void read_stubs(struct jvm *jvm)
{
	uint64_t newest = memory_word(jvm->memory, jvm->stub_list);
	struct {
		uint64_t next, group, name, rest[3];
	} entry = {.next = newest};

	if (newest == jvm->code.newest_stub)
		return;
	jvm->code.newest_stub = newest;
	jvm->code.stubs.count = 0;
	for (int i = 0;
	     i < MAX_STUBS && memory_read(jvm->memory, entry.next, &entry, sizeof(entry)); i++) {
		const uint64_t *range = entry.rest + (jvm->info.feature == 8);

		if (heap_at(jvm, range[0]) && heap_at(jvm, range[1]))
			*vec_push(&jvm->code.stubs) = (struct stub){range[0], range[1], entry.name};
	}
}

const char *blob_stub_name(struct jvm *jvm, const struct blob *blob, uint64_t pc)
{
	uint64_t address = blob->name;
	char name[96];

	read_stubs(jvm);
	vec_each(stub, &jvm->code.stubs)
		if (pc >= stub->start && pc < stub->end)
			address = stub->name;
	memory_string(jvm->memory, address, name, sizeof(name));

	/* From JDK 26: "Stub Generator jbyte_arraycopy_stub". */
	const char *start = name + (starts_with(name, STUB_GROUP) ? strlen(STUB_GROUP) : 0);

	return *start ? arena_strdup(&jvm->frame_names, start) : NULL;
}

uint32_t blob_find_scope(const struct jvm *jvm, const struct blob *blob, uint64_t pc, bool exactly)
{
	const struct vm_structs *vm = &jvm->vm;
	int64_t wanted = (int64_t)(pc - blob->code);
	uint32_t scope = 0;
	struct excerpt entry;

	if (!vm->pc_size || blob->pcs_end < blob->pcs)
		return 0;
	for (uint64_t low = 0, high = (blob->pcs_end - blob->pcs) / vm->pc_size; low < high;) {
		uint64_t middle = low + (high - low) / 2;

		if (!excerpt_read(&entry, jvm->memory, blob->pcs + middle * vm->pc_size,
				  vm->pc_size))
			return 0;

		int32_t offset = (int32_t)excerpt_uint(&entry, vm->pc_offset, 4);

		if (offset == wanted)
			return excerpt_uint(&entry, vm->pc_scope, 4);
		if (offset < wanted) {
			low = middle + 1;
		} else {
			scope = excerpt_uint(&entry, vm->pc_scope, 4);
			high = middle;
		}
	}
	return exactly ? 0 : scope;
}

bool blob_read_scope(const struct jvm *jvm, const struct blob *blob, uint32_t offset,
		     struct scope *scope)
{
	struct stream stream = stream_at(jvm, blob->scopes + offset);

	scope->caller = stream_unsigned(&stream);

	uint64_t index = stream_unsigned(&stream);

	scope->bci = (int64_t)stream_unsigned(&stream) - 1;
	scope->method = memory_word(jvm->memory, blob->metadata + (index - 1) * 8);
	/* A caller's scope is written first, so the chain cannot loop. */
	return !stream.has_failed && index && scope->caller < offset &&
	       (scope->caller || scope->method == blob->method);
}
