/* Answers questions about a JVM that is open. */
#include <errno.h>

#include "jvm/internal.h"

struct jvm_info *jvm_describe(struct jvm *jvm)
{
	return &jvm->info;
}

const struct jvm_layout *jvm_layout(const struct jvm *jvm)
{
	return &jvm->layout;
}

int jvm_read(struct jvm *jvm, uint64_t address, void *buffer, size_t size)
{
	return memory_read(jvm->memory, address, buffer, size) ? 0 : -EFAULT;
}

const char *jvm_library_path(const struct jvm *jvm)
{
	return jvm->library_path;
}

uint64_t jvm_symbol(struct jvm *jvm, const char *mangled)
{
	uint64_t address = jvm->library ? library_symbol(jvm->library, mangled, NULL) : 0;

	return address ? jvm->bias + address : 0;
}

uint64_t jvm_probe_offset(struct jvm *jvm, const char *mangled)
{
	if (!jvm->library)
		return 0;
	return library_probe_offset(jvm->library, library_symbol(jvm->library, mangled, NULL));
}

size_t jvm_exit_offsets(struct jvm *jvm, const char *mangled, uint64_t *offsets, size_t capacity)
{
	if (!jvm->library)
		return 0;
	return library_exit_offsets(jvm->library, library_symbol(jvm->library, mangled, NULL),
				    offsets, capacity);
}

/* On x86-64 a breakpoint is one byte, and `pc` is past it until the kernel sets it back. */
bool jvm_is_at_breakpoint(struct jvm *jvm, uint64_t pc)
{
	if (!jvm->library || !elf_file_code_offset(&jvm->library->elf, pc - jvm->bias))
		return false;

	bool is_x86 = jvm->library->elf.machine == EM_X86_64;
	uint64_t start = is_x86 ? pc - 1 : pc;
	size_t size = is_x86 ? 2 : 4;
	uint32_t in_file = 0, in_memory = 0;

	return elf_file_read(&jvm->library->elf, start - jvm->bias, &in_file, size) == size &&
	       memory_read(jvm->memory, start, &in_memory, size) && in_file != in_memory;
}

int jvm_field_offset(struct jvm *jvm, const char *type, const char *field)
{
	char *name = xasprintf("%s::%s", type, field);
	uint64_t offset = vm_tables_find(jvm->memory, &jvm->tables, name);

	free(name);
	return offset <= UINT16_MAX ? (int)offset : -ENOENT;
}

int jvm_open_file(struct jvm *jvm, const char *path)
{
	return process_open_file(jvm->process, path);
}

pid_t jvm_ns_pid(const struct jvm *jvm)
{
	return jvm->ns_pid;
}
