#include "recording/copy.h"

#include "recording/fields.h"

struct packed_event {
	size_t size;
	uint64_t bytes[];
};

static void copy_pointees(struct arena *arena, const struct field_table *table, char *object)
{
	for (const struct field *field = table->fields; field < table->fields + table->count;
	     field++) {
		char *member = object + field->offset;

		if (field->wire == WIRE_TEXT) {
			*(const char **)member = arena_strdup(arena, *(const char **)member);
		} else if (field->wire == WIRE_STRUCT) {
			copy_pointees(arena, field->table, member);
		} else if (field->wire == WIRE_ARRAY) {
			size_t count = *(size_t *)(object + field->count_offset);
			char *items =
				arena_copy(arena, *(char **)member, count, field->table->size);

			*(char **)member = items;
			for (size_t i = 0; i < count; i++)
				copy_pointees(arena, field->table, items + i * field->table->size);
		}
	}
}

static const struct field_table *table_of(enum event_type type)
{
	static const struct event_format *formats[EVENT_TYPE_COUNT];

	if (!formats[type])
		formats[type] = event_format_of(type);
	return formats[type]->table;
}

struct packed_event *event_pack(struct arena *arena, const struct event *event)
{
	const struct field_table *table = table_of(event->type);
	size_t size = PAYLOAD_OFFSET + (table ? table->size : 0);
	struct packed_event *packed = arena_alloc(arena, sizeof(*packed) + size);

	packed->size = size;
	memcpy(packed->bytes, event, size);
	if (table)
		copy_pointees(arena, table, (char *)packed->bytes + PAYLOAD_OFFSET);
	return packed;
}

void event_unpack(const struct packed_event *packed, struct event *event)
{
	memcpy(event, packed->bytes, packed->size);
}
