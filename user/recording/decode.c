#include "recording/decode.h"

#include <string.h>

#include "recording/format.h"

#define TYPES_MAX 1024
#define FIELDS_MAX 256
#define NESTING_MAX 8
#define ARRAY_BYTES_MAX (16 << 20) /* in one event */

/* A struct as the file has it, matched by name with the one that this version has. */
struct stored_table {
	struct stored_field *fields;
	size_t count;
};

struct stored_field {
	enum wire_type wire;
	const struct field *field; /* NULL: skip it */
	struct stored_table table;
};

struct stored_type {
	const struct event_format *format; /* NULL: skip it */
	struct stored_table table;
	struct event blank;
};

/* Gives 0 from the first damage on, so that callers need only check at their end. */
static uint64_t fail(struct decoder *decoder)
{
	decoder->damaged = true;
	decoder->at = decoder->end;
	return 0;
}

static inline uint64_t get_number(struct decoder *decoder)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && decoder->at < decoder->end; shift += 7) {
		uint8_t byte = *decoder->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return fail(decoder);
}

/* Of things that each take at least a byte. */
static size_t get_count(struct decoder *decoder, size_t max)
{
	uint64_t count = get_number(decoder);

	return count <= MIN(max, (size_t)(decoder->end - decoder->at)) ? count : fail(decoder);
}

static const char *get_text(struct decoder *decoder, bool required)
{
	size_t size = get_count(decoder, RECORDING_TEXT_MAX + 1);
	const char *text = (const char *)decoder->at;

	if (size && text[size - 1] != '\0')
		size = fail(decoder);
	if (!size)
		return required ? "" : NULL;
	decoder->at += size;
	return text;
}

static void set_absent(const struct field_table *table, char *object)
{
	for (const struct field *field = table->fields; field < table->fields + table->count;
	     field++) {
		if (field->wire == WIRE_STRUCT)
			set_absent(field->table, object + field->offset);
		else if (field->required)
			*(const char **)(object + field->offset) = "";
		else if (field->absent)
			field_store(field, object, field->absent);
	}
}

static const struct field *find_field(const struct field_table *table, const char *name,
				      enum wire_type wire)
{
	for (size_t i = 0; table && i < table->count; i++)
		if (table->fields[i].wire == wire && !strcmp(table->fields[i].name, name))
			return &table->fields[i];
	return NULL;
}

static struct stored_table get_table(struct decoder *decoder, const struct field_table *ours,
				     int depth)
{
	struct stored_table table = {.count = get_count(decoder, FIELDS_MAX)};

	/* An empty struct inside another would be work that takes no bytes. */
	if (depth > NESTING_MAX || (depth && !table.count))
		table.count = fail(decoder);
	table.fields = arena_alloc(&decoder->schema, table.count * sizeof(*table.fields));
	for (size_t i = 0; i < table.count && !decoder->damaged; i++) {
		struct stored_field *stored = &table.fields[i];
		const char *name = get_text(decoder, true);
		uint64_t wire = get_number(decoder);

		stored->wire = (enum wire_type)(wire < WIRE_TYPE_COUNT ? wire : fail(decoder));
		stored->field = find_field(ours, name, stored->wire);
		if (stored->wire == WIRE_STRUCT || stored->wire == WIRE_ARRAY)
			stored->table = get_table(
				decoder, stored->field ? stored->field->table : NULL, depth + 1);
	}
	return table;
}

static const struct event_format *find_format(const char *name)
{
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		const struct event_format *format = event_format_of(type);

		if (format && !strcmp(format->name, name))
			return format;
	}
	return NULL;
}

bool decode_schema(struct decoder *decoder)
{
	decoder->written_by = arena_strdup(&decoder->schema, get_text(decoder, true));
	decoder->type_count = get_count(decoder, TYPES_MAX);
	decoder->types =
		arena_alloc(&decoder->schema, decoder->type_count * sizeof(*decoder->types));
	for (size_t i = 0; i < decoder->type_count; i++) {
		struct stored_type *type = &decoder->types[i];
		const struct field_table *ours = NULL;

		type->format = find_format(get_text(decoder, true));
		if (type->format) {
			type->blank.type = type->format->type;
			ours = type->format->table;
		}
		if (ours)
			set_absent(ours, (char *)&type->blank + PAYLOAD_OFFSET);
		type->table = get_table(decoder, ours, 0);
	}
	return !decoder->damaged;
}

static void get_struct(struct decoder *decoder, const struct stored_table *table, char *object);

static void get_array(struct decoder *decoder, const struct stored_field *stored, char *object)
{
	const struct field *field = object ? stored->field : NULL;
	size_t count = get_count(decoder, RECORDING_ARRAY_MAX);
	char *items;

	if (!field) {
		for (size_t i = 0; i < count && !decoder->damaged; i++)
			get_struct(decoder, &stored->table, NULL);
		return;
	}
	decoder->array_bytes += count * field->table->size;
	if (decoder->array_bytes > ARRAY_BYTES_MAX)
		count = fail(decoder);
	items = count ? arena_alloc(&decoder->arrays, count * field->table->size) : NULL;
	for (size_t i = 0; i < count && !decoder->damaged; i++) {
		set_absent(field->table, items + i * field->table->size);
		get_struct(decoder, &stored->table, items + i * field->table->size);
	}
	*(char **)(object + field->offset) = items;
	*(size_t *)(object + field->count_offset) = count;
}

static void get_integer(struct decoder *decoder, const struct stored_field *stored, char *object)
{
	const struct field *field = object ? stored->field : NULL;
	uint64_t code = get_number(decoder);
	int64_t value = (int64_t)code;

	if (!field)
		return;
	if (field->wire == WIRE_SIGNED)
		value = (int64_t)unzigzag(code);
	else if (field->wire == WIRE_INSTANT)
		value = (int64_t)(unzigzag(swap_zero_instant(code, decoder->time_ns)) +
				  (uint64_t)decoder->time_ns);
	if (value < field->min || value > field->max) {
		if (field->is_enum)
			fail(decoder);
		value = value < field->min ? field->min : field->max;
	}
	field_store(field, object, value);
}

/* `object` is NULL where none of the fields is known. */
static void get_struct(struct decoder *decoder, const struct stored_table *table, char *object)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct stored_field *stored = &table->fields[i];
		const struct field *field = object ? stored->field : NULL;
		const char *text;

		switch (stored->wire) {
		case WIRE_TEXT:
			text = get_text(decoder, field && field->required);
			if (field)
				*(const char **)(object + field->offset) = text;
			break;
		case WIRE_STRUCT:
			get_struct(decoder, &stored->table, field ? object + field->offset : NULL);
			break;
		case WIRE_ARRAY:
			get_array(decoder, stored, object);
			break;
		default:
			get_integer(decoder, stored, object);
		}
	}
}

enum decoded decode_event(struct decoder *decoder, struct event *event)
{
	uint64_t tag = get_number(decoder);
	const struct stored_type *type;

	if (decoder->damaged || tag > decoder->type_count)
		return DECODED_DAMAGE;
	if (tag == RECORDING_END_TAG)
		return DECODED_END;
	if (decoder->array_bytes) {
		arena_reset(&decoder->arrays);
		decoder->array_bytes = 0;
	}
	type = &decoder->types[tag - 1];
	*event = type->blank;
	event->jvm = (uint32_t)get_number(decoder);
	decoder->time_ns = (int64_t)((uint64_t)decoder->time_ns + unzigzag(get_number(decoder)));
	event->time_ns = MIN(MAX(decoder->time_ns, INSTANT_MIN), INSTANT_MAX);
	get_struct(decoder, &type->table, (char *)event + PAYLOAD_OFFSET);
	if (decoder->damaged)
		return DECODED_DAMAGE;
	decoder->unknown_events += !type->format;
	return type->format ? DECODED_EVENT : DECODED_UNKNOWN;
}

void decoder_free(struct decoder *decoder)
{
	arena_free(&decoder->schema);
	arena_free(&decoder->arrays);
}
