#include "jvm/hotspot/metadata.h"

#include <stdio.h>

#include "jvm/hotspot/stream.h"

#define NAME_SIZE 1024
#define MAX_FIELDS 256
#define MAX_LINES 65536
#define LINE_ESCAPE 0xff
/* In the access flags up to JDK 20, then in a word of flags before the intrinsic's id. */
#define ACCESS_NOT_C2_COMPILABLE 0x02000000
#define STATUS_NOT_C2_COMPILABLE (1 << 8)
/* An Array<u1> or Array<u2> is its length and then its items. */
#define ARRAY_ITEMS 4

static bool read_symbol(const struct jvm *jvm, uint64_t symbol, char name[NAME_SIZE])
{
	size_t length = memory_uint(jvm->memory, symbol + jvm->vm.symbol_length, 2);

	if (!length || length >= NAME_SIZE ||
	    !memory_read(jvm->memory, symbol + jvm->vm.symbol_body, name, length))
		return false;
	name[length] = '\0';
	return strlen(name) == length;
}

static bool read_pool_symbol(const struct jvm *jvm, uint64_t pool, uint64_t index,
			     char name[NAME_SIZE])
{
	uint64_t slot = memory_word(jvm->memory, pool + jvm->vm.pool_size + index * 8);

	return read_symbol(jvm, slot & ~UINT64_C(1), name);
}

static bool read_class_name(const struct jvm *jvm, uint64_t class, char name[NAME_SIZE])
{
	return read_symbol(jvm, memory_word(jvm->memory, class + jvm->vm.class_name), name);
}

bool method_read(const struct jvm *jvm, uint64_t address, struct method *method)
{
	const struct vm_structs *vm = &jvm->vm;
	uint64_t constant = memory_word(jvm->memory, address + vm->method_const);
	struct excerpt fields;

	if (!excerpt_read(&fields, jvm->memory, constant, vm->const_size))
		return false;
	method->bytecodes = constant + vm->const_size;
	method->length = excerpt_uint(&fields, vm->const_code_size, 2);
	method->has_lines = excerpt_uint(&fields, vm->const_flags, 2) & vm->has_line_table;
	method->name_index = excerpt_uint(&fields, vm->const_name_index, 2);
	method->pool = excerpt_uint(&fields, vm->const_pool, 8);
	method->holder = memory_word(jvm->memory, method->pool + vm->pool_holder);

	/* The class leads back to the pool or, once it has been redefined, to a newer one. */
	uint64_t current = memory_word(jvm->memory, method->holder + vm->class_pool);

	return current && (current == method->pool ||
			   memory_word(jvm->memory, current + vm->pool_holder) == method->holder);
}

bool class_dotted_name(const struct jvm *jvm, uint64_t class, char *name, size_t size)
{
	char internal[NAME_SIZE];

	snprintf(name, size, "%s", read_class_name(jvm, class, internal) ? internal : "");
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return name[0];
}

const char *method_name(struct jvm *jvm, const struct method *method)
{
	char class[NAME_SIZE], name[NAME_SIZE];

	if (!class_dotted_name(jvm, method->holder, class, sizeof(class)) ||
	    !read_pool_symbol(jvm, method->pool, method->name_index, name))
		return NULL;
	return arena_printf(&jvm->frame_names, "%s.%s", class, name);
}

/* The table follows the bytecodes: steps of bci and line, in one byte where they are small. */
int32_t method_line(const struct jvm *jvm, const struct method *method, uint64_t bci)
{
	struct stream table = stream_at(jvm, method->bytecodes + method->length);
	uint32_t start = 0, line = 0, best_start = 0, best_line = 0;

	if (!method->has_lines || bci >= method->length)
		return 0;
	for (int i = 0; i < MAX_LINES; i++) {
		uint8_t step = stream_byte(&table);

		if (!step)
			return table.has_failed || best_line > UINT16_MAX ? 0 : (int32_t)best_line;
		start += step == LINE_ESCAPE ? stream_signed(&table) : step >> 3;
		line += step == LINE_ESCAPE ? stream_signed(&table) : step & 7;
		if (start <= bci && (!best_line || start > best_start)) {
			best_start = start;
			best_line = line;
		}
	}
	return 0;
}

bool method_is_not_c2_compilable(const struct jvm *jvm, uint64_t address)
{
	if (vm_has(jvm->vm.not_c2_osr_compilable))
		return memory_int(jvm->memory, address + jvm->vm.method_access_flags) &
		       ACCESS_NOT_C2_COMPILABLE;
	return memory_int(jvm->memory, address + jvm->vm.method_intrinsic - 4) &
	       STATUS_NOT_C2_COMPILABLE;
}

bool class_is_named(const struct jvm *jvm, uint64_t class, const char *name)
{
	char actual[NAME_SIZE];

	return read_class_name(jvm, class, actual) && !strcmp(actual, name);
}

static bool pool_has_name(const struct jvm *jvm, uint64_t pool, uint64_t index, const char *name)
{
	char actual[NAME_SIZE];

	return read_pool_symbol(jvm, pool, index, actual) && !strcmp(actual, name);
}

/* Up to JDK 20. */
static uint32_t find_in_field_array(const struct jvm *jvm, uint64_t array, uint64_t pool,
				    const char *name)
{
	struct {
		uint16_t access, name, signature, initial_value;
		uint32_t tagged_offset;
	} field;
	size_t count = (uint32_t)memory_int(jvm->memory, array) * sizeof(uint16_t) / sizeof(field);

	for (size_t i = 0; i < MIN(count, MAX_FIELDS); i++)
		if (memory_read(jvm->memory, array + ARRAY_ITEMS + i * sizeof(field), &field,
				sizeof(field)) &&
		    pool_has_name(jvm, pool, field.name, name))
			return field.tagged_offset >> 2;
	return 0;
}

/* Each of these flags adds a number to a packed field. */
static int count_extras(const struct vm_structs *vm, uint32_t flags)
{
	const uint64_t bits[] = {vm->field_is_initialised, vm->field_is_generic,
				 vm->field_is_contended, vm->field_is_flat,
				 vm->field_has_null_marker};
	int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		count += bits[i] < 32 && (flags >> bits[i] & 1);
	return count;
}

static uint32_t find_in_field_stream(const struct jvm *jvm, uint64_t array, uint64_t pool,
				     const char *name)
{
	struct stream fields = stream_at(jvm, array + ARRAY_ITEMS);
	uint32_t count = stream_unsigned(&fields);

	stream_unsigned(&fields); /* how many more the VM has injected */
	for (uint32_t i = 0; i < MIN(count, MAX_FIELDS) && !fields.has_failed; i++) {
		enum {
			NAME,
			SIGNATURE,
			OFFSET,
			ACCESS,
			FLAGS,
			COLUMNS
		};
		uint32_t field[COLUMNS];

		for (int column = 0; column < COLUMNS; column++)
			field[column] = stream_unsigned(&fields);
		if (pool_has_name(jvm, pool, field[NAME], name))
			return field[OFFSET];
		for (int extra = count_extras(&jvm->vm, field[FLAGS]); extra; extra--)
			stream_unsigned(&fields);
	}
	return 0;
}

uint32_t class_field_offset(const struct jvm *jvm, uint64_t class, const char *name)
{
	uint64_t pool = memory_word(jvm->memory, class + jvm->vm.class_pool);
	uint64_t stream = memory_word(jvm->memory, class + jvm->vm.class_field_stream);

	if (stream)
		return find_in_field_stream(jvm, stream, pool, name);
	return find_in_field_array(jvm, memory_word(jvm->memory, class + jvm->vm.class_fields),
				   pool, name);
}
