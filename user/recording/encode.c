#include "recording/encode.h"

#include "recording/format.h"

#define VARINT_MAX 10
/* Leaves room for the events before it in its block, and for deflate's worst case. */
#define EVENT_MAX (RECORDING_BLOCK_MAX / 2)

static inline void put_number(struct text *bytes, uint64_t value)
{
	char *at;

	text_reserve(bytes, VARINT_MAX);
	for (at = bytes->data + bytes->length; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	bytes->length = (size_t)(at - bytes->data);
}

/* With its NUL, so that the reader can use it where it lies. */
static void put_text(struct text *bytes, const char *text)
{
	size_t length;

	if (!text) {
		put_number(bytes, 0);
		return;
	}
	length = strnlen(text, RECORDING_TEXT_MAX);
	put_number(bytes, length + 1);
	text_add_bytes(bytes, text, length);
	put_number(bytes, 0);
}

static void put_table(struct text *bytes, const struct field_table *table)
{
	put_number(bytes, table->count);
	for (size_t i = 0; i < table->count; i++) {
		const struct field *field = &table->fields[i];

		put_text(bytes, field->name);
		put_number(bytes, field->wire);
		if (field->table)
			put_table(bytes, field->table);
	}
}

void encode_schema(struct encoder *encoder)
{
	static const struct field_table no_fields;

	put_text(&encoder->bytes, WHYSTW_VERSION);
	put_number(&encoder->bytes, EVENT_TYPE_COUNT);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		const struct event_format *format = event_format_of(type);

		encoder->tables[type] = format && format->table ? format->table : &no_fields;
		put_text(&encoder->bytes, format ? format->name : "");
		put_table(&encoder->bytes, encoder->tables[type]);
	}
}

static bool put_struct(struct encoder *encoder, const struct field_table *table,
		       const char *object);

static bool put_array(struct encoder *encoder, const struct field *field, const char *object)
{
	const char *items = *(const char *const *)(object + field->offset);
	size_t count = *(const size_t *)(object + field->count_offset);

	if (count > RECORDING_ARRAY_MAX)
		return false;
	put_number(&encoder->bytes, count);
	for (size_t i = 0; i < count; i++)
		if (!put_struct(encoder, field->table, items + i * field->table->size))
			return false;
	return true;
}

static bool put_struct(struct encoder *encoder, const struct field_table *table, const char *object)
{
	struct text *bytes = &encoder->bytes;
	uint64_t difference;

	for (size_t i = 0; i < table->count; i++) {
		const struct field *field = &table->fields[i];

		switch (field->wire) {
		case WIRE_SIGNED:
			put_number(bytes, zigzag(field_load(field, object)));
			break;
		case WIRE_UNSIGNED:
			put_number(bytes, field_load(field, object));
			break;
		case WIRE_INSTANT:
			difference =
				(uint64_t)field_load(field, object) - (uint64_t)encoder->time_ns;
			put_number(bytes, swap_zero_instant(zigzag(difference), encoder->time_ns));
			break;
		case WIRE_TEXT:
			put_text(bytes, *(const char *const *)(object + field->offset));
			break;
		case WIRE_STRUCT:
			if (!put_struct(encoder, field->table, object + field->offset))
				return false;
			break;
		default:
			if (!put_array(encoder, field, object))
				return false;
		}
	}
	return true;
}

bool encode_event(struct encoder *encoder, const struct event *event)
{
	size_t start = encoder->bytes.length;
	int64_t previous_ns = encoder->time_ns;

	encoder->time_ns = event->time_ns;
	put_number(&encoder->bytes, event->type + 1);
	put_number(&encoder->bytes, event->jvm);
	put_number(&encoder->bytes, zigzag((uint64_t)event->time_ns - (uint64_t)previous_ns));
	if (put_struct(encoder, encoder->tables[event->type],
		       (const char *)event + PAYLOAD_OFFSET) &&
	    encoder->bytes.length - start <= EVENT_MAX)
		return true;
	encoder->bytes.length = start;
	encoder->time_ns = previous_ns;
	return false;
}

void encode_end(struct encoder *encoder)
{
	put_number(&encoder->bytes, RECORDING_END_TAG);
}
