/* HotSpot's own description of its data (vmStructs), cut down to what is used here. */
#pragma once

#include "jvm/hotspot/library.h"
#include "jvm/process/memory.h"

/* What this JVM does not export. No address plus this can be read, so most uses need no test. */
#define VM_ABSENT MEMORY_LIMIT

/*
 * Each member is a field's offset, a static field's address, a type's size or a constant.
 * VM_ALSO gives another name under which some versions have it.
 */
struct vm_structs {
#define VM_NEED(member, name) uint64_t member;
#define VM_ALSO(member, name)
#include "jvm/hotspot/structs_list.h"
#undef VM_NEED
#undef VM_ALSO
};

static inline bool vm_has(uint64_t member)
{
	return member != VM_ABSENT;
}

/* Where one of the tables is, and how its entries are laid out. */
struct vm_table {
	uint64_t entries, stride;
	uint64_t name, field_name, is_static, value, address;
};

struct vm_tables {
	struct vm_table fields, types, constants, longs;
};

void vm_tables_locate(struct vm_tables *tables, struct memory memory, struct library *library,
		      uint64_t bias);
/* Tables that cannot be read, as before the library's initialisers have run, leave all absent. */
void vm_structs_read(struct vm_structs *structs, struct memory memory,
		     const struct vm_tables *tables);
/* Any one entry, named as in structs_list.h. This reads all the tables again. */
uint64_t vm_tables_find(struct memory memory, const struct vm_tables *tables, const char *name);
