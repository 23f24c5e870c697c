/* The names of VM operations, as the JVM's log has them. */
#include "jvm/hotspot/mangled.h"
#include "jvm/internal.h"

#define MAX_OPERATIONS 1024
/*
 * Where type() is in an operation's vtable. JDK 8 and 11 have two destructors and one more first.
 */
#define TYPE_SLOT 3
#define OLD_TYPE_SLOT 6
#define LAST_WITH_OLD_SLOT 11
#define FIRST_WITH_NEW_SLOT 17

/*
 * Follows a pointer that never changes, between two addresses of the library's file. Once the JVM
 * has exited only the file has it, and there some linkers leave it 0.
 */
static bool read_pointed_to(const struct jvm *jvm, uint64_t address, void *buffer, size_t size)
{
	const struct elf_file *elf = &jvm->library->elf;
	uint64_t pointer = 0;

	if (memory_read(jvm->memory, jvm->bias + address, &pointer, sizeof(pointer)))
		pointer -= jvm->bias;
	else
		elf_file_read(elf, address, &pointer, sizeof(pointer));
	return pointer && elf_file_read(elf, pointer, buffer, size);
}

/* Each operation's type() returns a constant. */
static uint64_t type_of_vtable(const struct jvm *jvm, uint64_t vtable)
{
	uint64_t slot = jvm->info.feature <= LAST_WITH_OLD_SLOT ? OLD_TYPE_SLOT : TYPE_SLOT;
	uint8_t code[ARCH_ENTRY_BYTES] = {0};

	if (!jvm->arch || (slot == TYPE_SLOT && jvm->info.feature < FIRST_WITH_NEW_SLOT) ||
	    !read_pointed_to(jvm, vtable - jvm->bias + slot * 8, code, sizeof(code)))
		return UINT64_MAX;
	return jvm->arch->returned_constant(code);
}

static const char *name_of_type(struct jvm *jvm, uint64_t type)
{
	uint64_t size = MAX_OPERATIONS * sizeof(uint64_t);
	uint64_t names = library_symbol(jvm->library, OPERATION_NAMES, &size);
	char name[64] = "";

	if (!names || type >= size / 8 ||
	    !read_pointed_to(jvm, names + type * 8, name, sizeof(name) - 1))
		return NULL;
	return arena_strdup(&jvm->arena, name);
}

const char *jvm_operation_name(struct jvm *jvm, uint64_t operation)
{
	const char *name = table_get(&jvm->operation_names, operation);

	if (name || !jvm->library || jvm->operation_names.count >= MAX_OPERATIONS)
		return name;
	name = name_of_type(jvm, jvm->layout.operation_is_object ? type_of_vtable(jvm, operation)
								 : operation);
	if (name)
		table_put(&jvm->operation_names, operation, (void *)name);
	return name;
}
