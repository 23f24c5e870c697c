/* The name in a thread's java.lang.Thread. The kernel only knows 15 bytes of it. */
#include "jvm/hotspot/thread_names.h"

#include "jvm/hotspot/metadata.h"

#define MAX_CHARACTERS 256
#define COMM_LENGTH 15
#define REPLACEMENT 0xfffd

struct java_string {
	uint16_t units[MAX_CHARACTERS];
	size_t length;
};

static bool find_fields(struct jvm *jvm)
{
	uint64_t string = memory_word(jvm->memory, jvm->vm.string_class);

	if (!jvm->java_fields.thread_name) {
		jvm->java_fields.thread_name = class_field_offset(
			jvm, memory_word(jvm->memory, jvm->vm.thread_class), "name");
		jvm->java_fields.string_value = class_field_offset(jvm, string, "value");
		jvm->java_fields.string_coder = class_field_offset(jvm, string, "coder");
	}
	return jvm->java_fields.thread_name && jvm->java_fields.string_value;
}

/* JDK 8 keeps a string in a char[]; later ones in a byte[], as Latin-1 or UTF-16. */
static bool read_string(struct heap *heap, uint64_t object, struct java_string *string)
{
	const struct jvm *jvm = heap->jvm;
	uint32_t coder = jvm->java_fields.string_coder, length;
	uint64_t array = heap_field(heap, object, jvm->java_fields.string_value);
	uint64_t elements = heap_elements(heap, array, &length);
	bool is_latin1 = coder && !memory_uint(jvm->memory, object + coder, 1);
	uint8_t bytes[MAX_CHARACTERS];

	*string = (struct java_string){
		.length = MIN(coder && !is_latin1 ? length / 2 : length, MAX_CHARACTERS)};
	if (heap_class(heap, object) != memory_word(jvm->memory, jvm->vm.string_class) ||
	    !class_is_named(jvm, heap_class(heap, array), coder ? "[B" : "[C"))
		return false;
	if (!is_latin1)
		return memory_read(jvm->memory, elements, string->units, string->length * 2);
	if (!memory_read(jvm->memory, elements, bytes, string->length))
		return false;
	for (size_t i = 0; i < string->length; i++)
		string->units[i] = bytes[i];
	return true;
}

uint64_t thread_object(struct heap *heap, uint64_t thread)
{
	const struct jvm *jvm = heap->jvm;
	uint64_t root = thread + jvm->vm.thread_object;

	if (vm_has(jvm->vm.handle_object))
		root = memory_word(jvm->memory, root + jvm->vm.handle_object);
	return heap_root(heap, root);
}

static bool read_name(struct heap *heap, uint64_t object, struct java_string *name)
{
	return read_string(heap, heap_field(heap, object, heap->jvm->java_fields.thread_name),
			   name) &&
	       name->length;
}

/* Not iconv: a static binary has none of its modules. */
static size_t encode_utf8(uint32_t character, char bytes[4])
{
	static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
	size_t following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	for (size_t i = following; i; i--, character >>= 6)
		bytes[i] = (char)(0x80 | (character & 0x3f));
	bytes[0] = (char)(lead[following] | character);
	return following + 1;
}

static void to_utf8(const struct java_string *string, char *text, size_t size)
{
	size_t used = 0;

	for (size_t i = 0; i < string->length; i++) {
		uint32_t character = string->units[i];
		uint32_t next = i + 1 < string->length ? string->units[i + 1] : 0;
		char bytes[4];

		if ((character & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00)
			character = 0x10000 + ((character & 0x3ff) << 10) +
				    (string->units[++i] & 0x3ff);
		else if (!character || (character & 0xf800) == 0xd800)
			character = REPLACEMENT;

		size_t length = encode_utf8(character, bytes);

		if (used + length >= size)
			break;
		memcpy(text + used, bytes, length);
		used += length;
	}
	text[used] = '\0';
}

/* The kernel has the first 15 bytes or, from JDK 26, the two ends with ".." between them. */
static bool fits_comm(const char *name, const char *comm)
{
	size_t length = strlen(name);

	if (!strncmp(name, comm, COMM_LENGTH))
		return true;
	return length > COMM_LENGTH && strlen(comm) == COMM_LENGTH && !strncmp(name, comm, 7) &&
	       !strncmp(comm + 7, "..", 2) && !strcmp(name + length - 6, comm + 9);
}

static bool is_at_safepoint(const struct jvm *jvm)
{
	return memory_int(jvm->memory, jvm->layout.state) == STATE_SYNCHRONIZED;
}

bool thread_object_name(struct jvm *jvm, uint64_t object, char *name, size_t size)
{
	struct heap heap = heap_of(jvm);
	struct java_string string;

	if (!find_fields(jvm) || !read_name(&heap, object, &string))
		return false;
	to_utf8(&string, name, size);
	return true;
}

bool jvm_thread_name(struct jvm *jvm, uint64_t thread, const char *comm, char *name, size_t size)
{
	if (!jvm->is_up || !jvm->arch || !size || !find_fields(jvm))
		return false;

	struct heap heap = heap_of(jvm);
	struct java_string first, second;
	bool was_at_safepoint = is_at_safepoint(jvm);

	if (!read_name(&heap, thread_object(&heap, thread), &first) ||
	    !read_name(&heap, thread_object(&heap, thread), &second) ||
	    memcmp(&first, &second, sizeof(first)) != 0)
		return false;
	to_utf8(&first, name, size);
	/* The main thread, and one that another has renamed, never fit. */
	return (comm && fits_comm(name, comm)) ||
	       !(heap.saw_stale || was_at_safepoint || is_at_safepoint(jvm));
}
