/* The names of VM operations, as the JVM's log has them. */
#include "jvm/internal.h"

#define MAX_OPERATIONS 1024

static const char *name_of_type(struct jvm *jvm, uint64_t type)
{
	uint64_t size = 0;
	uint64_t names = library_symbol(jvm->library, "_ZN12VM_Operation6_namesE", &size);
	char name[64];

	if (type >= size / 8 ||
	    !memory_string(jvm->memory, memory_word(jvm->memory, jvm->bias + names + type * 8),
			   name, sizeof(name)))
		return NULL;
	return arena_strdup(&jvm->arena, name);
}

const char *jvm_operation_name(struct jvm *jvm, uint64_t operation)
{
	const char *name = table_get(&jvm->operation_names, operation);

	if (name || !jvm->library || jvm->operation_names.count >= MAX_OPERATIONS)
		return name;
	name = name_of_type(jvm, operation);
	if (name)
		table_put(&jvm->operation_names, operation, (void *)name);
	return name;
}
