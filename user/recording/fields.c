#include "recording/fields.h"

const struct event_format *event_format_of(enum event_type type)
{
	static const struct event_format *const lists[] = {traced_formats,  operation_formats,
							   stall_formats,   log_formats,
							   figures_formats, finding_formats};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (const struct event_format *format = lists[i]; format->name; format++)
			if (format->type == type)
				return format;
	return NULL;
}

int64_t field_load(const struct field *field, const void *object)
{
	const void *at = (const char *)object + field->offset;
	bool is_signed = field->wire != WIRE_UNSIGNED;

	switch (field->size) {
	case 1:
		return is_signed ? (int64_t)(*(const int8_t *)at) : *(const uint8_t *)at;
	case 2:
		return is_signed ? (int64_t)(*(const int16_t *)at) : *(const uint16_t *)at;
	case 4:
		return is_signed ? (int64_t)(*(const int32_t *)at) : *(const uint32_t *)at;
	default:
		return *(const int64_t *)at;
	}
}
