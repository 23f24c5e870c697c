#include "jvm/hotspot/structs.h"

#include <stdlib.h>

#include "base/table.h"

#define MAX_ENTRIES 16384 /* the largest table has about 1,000 */
#define NAME_SIZE 96

static const struct wanted {
	const char *name;
	size_t member;
} members[] = {
#define VM_NEED(member, name) {name, offsetof(struct vm_structs, member)},
#define VM_ALSO VM_NEED
#include "jvm/hotspot/structs_list.h"
};

void vm_tables_locate(struct vm_tables *tables, struct memory memory, struct library *library,
		      uint64_t bias)
{
	const struct {
		uint64_t *member;
		const char *symbol;
	} exports[] = {
		{&tables->fields.entries, "gHotSpotVMStructs"},
		{&tables->fields.stride, "gHotSpotVMStructEntryArrayStride"},
		{&tables->fields.name, "gHotSpotVMStructEntryTypeNameOffset"},
		{&tables->fields.field_name, "gHotSpotVMStructEntryFieldNameOffset"},
		{&tables->fields.is_static, "gHotSpotVMStructEntryIsStaticOffset"},
		{&tables->fields.value, "gHotSpotVMStructEntryOffsetOffset"},
		{&tables->fields.address, "gHotSpotVMStructEntryAddressOffset"},
		{&tables->types.entries, "gHotSpotVMTypes"},
		{&tables->types.stride, "gHotSpotVMTypeEntryArrayStride"},
		{&tables->types.name, "gHotSpotVMTypeEntryTypeNameOffset"},
		{&tables->types.value, "gHotSpotVMTypeEntrySizeOffset"},
		{&tables->constants.entries, "gHotSpotVMIntConstants"},
		{&tables->constants.stride, "gHotSpotVMIntConstantEntryArrayStride"},
		{&tables->constants.name, "gHotSpotVMIntConstantEntryNameOffset"},
		{&tables->constants.value, "gHotSpotVMIntConstantEntryValueOffset"},
		{&tables->longs.entries, "gHotSpotVMLongConstants"},
		{&tables->longs.stride, "gHotSpotVMLongConstantEntryArrayStride"},
		{&tables->longs.name, "gHotSpotVMLongConstantEntryNameOffset"},
		{&tables->longs.value, "gHotSpotVMLongConstantEntryValueOffset"},
	};

	*tables = (struct vm_tables){0};
	for (size_t i = 0; i < ARRAY_SIZE(exports); i++) {
		uint64_t address = library_symbol(library, exports[i].symbol, NULL);

		*exports[i].member = address ? memory_word(memory, bias + address) : 0;
	}
}

struct reader {
	struct memory memory;
	void *values;
	struct table wanted;
	struct excerpt entry;
	/* The entries of one type come together, and point to one string. */
	uint64_t name_address;
	char name[NAME_SIZE];
};

static bool read_entry(struct reader *reader, const struct vm_table *table, size_t index)
{
	if (index >= MAX_ENTRIES || !table->stride ||
	    !excerpt_read(&reader->entry, reader->memory, table->entries + index * table->stride,
			  table->stride))
		return false;

	uint64_t name = excerpt_uint(&reader->entry, table->name, 8);

	if (name != reader->name_address)
		memory_string(reader->memory, name, reader->name, sizeof(reader->name));
	reader->name_address = name;
	return reader->name[0];
}

static void keep(struct reader *reader, const char *first, const char *between, const char *last,
		 uint64_t value)
{
	char name[3 * NAME_SIZE];

	stpcpy(stpcpy(stpcpy(name, first), between), last);

	const struct wanted *match = table_get(&reader->wanted, table_key(name, 0));

	if (match && !strcmp(match->name, name))
		memcpy((char *)reader->values + match->member, &value, sizeof(value));
}

static void read_tables(struct memory memory, const struct vm_tables *tables,
			const struct wanted *wanted, size_t count, void *values)
{
	struct reader reader = {.memory = memory_cached(memory), .values = values};
	const struct vm_table *fields = &tables->fields;
	char field[NAME_SIZE];

	for (size_t i = 0; i < count; i++) {
		table_put(&reader.wanted, table_key(wanted[i].name, 0), (void *)&wanted[i]);
		keep(&reader, wanted[i].name, "", "", VM_ABSENT);
	}
	for (size_t i = 0; read_entry(&reader, fields, i); i++) {
		bool is_static = excerpt_uint(&reader.entry, fields->is_static, 4);

		memory_string(reader.memory, excerpt_uint(&reader.entry, fields->field_name, 8),
			      field, sizeof(field));
		keep(&reader, reader.name, "::", field,
		     excerpt_uint(&reader.entry, is_static ? fields->address : fields->value, 8));
	}
	for (size_t i = 0; read_entry(&reader, &tables->types, i); i++)
		keep(&reader, "sizeof", " ", reader.name,
		     excerpt_uint(&reader.entry, tables->types.value, 8));
	for (size_t i = 0; read_entry(&reader, &tables->constants, i); i++)
		keep(&reader, reader.name, "", "",
		     (int32_t)excerpt_uint(&reader.entry, tables->constants.value, 4));
	for (size_t i = 0; read_entry(&reader, &tables->longs, i); i++)
		keep(&reader, reader.name, "", "",
		     excerpt_uint(&reader.entry, tables->longs.value, 8));
	table_free(&reader.wanted, NULL);
	free(reader.memory.cache);
}

void vm_structs_read(struct vm_structs *structs, struct memory memory,
		     const struct vm_tables *tables)
{
	read_tables(memory, tables, members, ARRAY_SIZE(members), structs);
}

uint64_t vm_tables_find(struct memory memory, const struct vm_tables *tables, const char *name)
{
	uint64_t value = VM_ABSENT;

	if (strlen(name) < 2 * NAME_SIZE)
		read_tables(memory, tables, &(struct wanted){name, 0}, 1, &value);
	return value;
}
