#include "recording/decode.h"

#include <string.h>

#include "base/vec.h"
#include "recording/format.h"

#define TYPES_MAX 1024
#define FIELDS_MAX 256
#define NESTING_MAX 8
#define ARRAY_BYTES_MAX (16 << 20) /* in one event */

/*
 * A struct as the file has it, matched by name with the one that this version has. The fields of
 * the structs within it stand in their place.
 */
struct stored_table {
	const struct stored_field *fields;
	size_t count;
};

struct stored_field {
	struct field field; /* of size 0, if it is to be skipped */
	struct stored_table items;
};

typedef VEC(struct stored_field) field_list;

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

static uint64_t get_number_bytewise(struct decoder *decoder)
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

/* Without a branch for each byte, where it has eight at most. */
static inline uint64_t get_number(struct decoder *decoder)
{
	const uint8_t *at = decoder->at;

	if (decoder->end - at < 8)
		return get_number_bytewise(decoder);
	if (*at < 0x80) {
		decoder->at = at + 1;
		return *at;
	}

	uint64_t word = load_word(at), lasts = ~word & 0x8080808080808080;

	if (!lasts)
		return get_number_bytewise(decoder);
	decoder->at = at + __builtin_ctzll(lasts) / 8 + 1;
	word &= lasts ^ (lasts - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x0fffffff) | (word >> 32) << 28;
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
		if (table->fields[i].wire == wire &&
		    (!strcmp(table->fields[i].name, name) ||
		     same_text(table->fields[i].former_name, name)))
			return &table->fields[i];
	return NULL;
}

static struct stored_table get_table(struct decoder *decoder, const struct field_table *ours,
				     int depth);

static void get_fields(struct decoder *decoder, const struct field_table *ours, size_t offset,
		       int depth, field_list *fields)
{
	size_t count = get_count(decoder, FIELDS_MAX);

	/* An empty struct inside another would be work that takes no bytes. */
	if (depth > NESTING_MAX || (depth && !count))
		fail(decoder);
	for (size_t i = 0; i < count && !decoder->damaged; i++) {
		const char *name = get_text(decoder, true);
		uint64_t code = get_number(decoder);
		enum wire_type wire =
			(enum wire_type)(code < WIRE_TYPE_COUNT ? code : fail(decoder));
		const struct field *known = find_field(ours, name, wire);
		struct stored_field stored = {.field = known ? *known
							     : (struct field){.wire = wire}};

		stored.field.offset += offset;
		stored.field.count_offset += offset;
		if (wire == WIRE_ARRAY)
			stored.items = get_table(decoder, stored.field.table, depth + 1);
		if (wire == WIRE_STRUCT)
			get_fields(decoder, stored.field.table, stored.field.offset, depth + 1,
				   fields);
		else
			*vec_push(fields) = stored;
	}
}

static struct stored_table get_table(struct decoder *decoder, const struct field_table *ours,
				     int depth)
{
	field_list fields = {0};

	get_fields(decoder, ours, 0, depth, &fields);

	struct stored_table table = {
		arena_copy(&decoder->schema, fields.items, fields.count, sizeof(*fields.items)),
		fields.count};

	vec_free(&fields);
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
	const struct field *field = &stored->field;
	size_t count = get_count(decoder, RECORDING_ARRAY_MAX);
	char *items;

	if (!field->size) {
		for (size_t i = 0; i < count && !decoder->damaged; i++)
			get_struct(decoder, &stored->items, object);
		return;
	}
	decoder->array_bytes += count * field->table->size;
	if (decoder->array_bytes > ARRAY_BYTES_MAX)
		count = fail(decoder);
	items = count ? arena_alloc(&decoder->arrays, count * field->table->size) : NULL;
	for (size_t i = 0; i < count && !decoder->damaged; i++) {
		set_absent(field->table, items + i * field->table->size);
		get_struct(decoder, &stored->items, items + i * field->table->size);
	}
	*(char **)(object + field->offset) = items;
	*(size_t *)(object + field->count_offset) = count;
}

static inline int64_t get_instant(const struct decoder *decoder, uint64_t code)
{
	uint64_t instant =
		unzigzag(swap_zero_instant(code, decoder->time_ns)) + (uint64_t)decoder->time_ns;
	bool is_known = instant && (int64_t)instant != NS_UNKNOWN;

	return (int64_t)(instant + (is_known ? (uint64_t)decoder->shift_ns : 0));
}

static inline void get_integer(struct decoder *decoder, const struct field *field, char *object)
{
	uint64_t code = get_number(decoder);
	int64_t value = (int64_t)code;

	if (field->wire == WIRE_SIGNED)
		value = (int64_t)unzigzag(code);
	else if (field->wire == WIRE_INSTANT)
		value = get_instant(decoder, code);
	if (value < field->min || value > field->max) {
		if (field->is_enum)
			fail(decoder);
		value = value < field->min ? field->min : field->max;
	}
	field_store(field, object, value);
}

static void get_struct(struct decoder *decoder, const struct stored_table *table, char *object)
{
	const struct stored_field *stored = table->fields;

	for (size_t left = table->count; left; left--, stored++) {
		const struct field *field = &stored->field;

		if (field->wire <= WIRE_INSTANT) {
			get_integer(decoder, field, object);
		} else if (field->wire == WIRE_ARRAY) {
			get_array(decoder, stored, object);
		} else {
			const char *text = get_text(decoder, field->required);

			if (field->size)
				*(const char **)(object + field->offset) = text;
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
	event->time_ns = (int64_t)((uint64_t)decoder->time_ns + (uint64_t)decoder->shift_ns);
	event->time_ns = MIN(MAX(event->time_ns, INSTANT_MIN), INSTANT_MAX);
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
