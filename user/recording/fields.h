/*
 * The tables that drive the writer and the reader: one for each event's struct, with a line for
 * each member. A recording holds the members' names, so members may be added, removed, reordered
 * or widened. Changing its macro, or renaming it without a `former_name`, would hide it in older
 * recordings.
 */
#pragma once

#include "model/event.h"

/* Years 1933 to 2079, so that an instant plus the difference of two others cannot overflow. */
#define INSTANT_MIN (-(INT64_C(1) << 60))
#define INSTANT_MAX (INT64_C(3) << 60)
/* Small enough that a few can be added. */
#define AMOUNT_MAX (INT64_C(1) << 60)

/* Where each member of the union in a struct event starts. */
#define PAYLOAD_OFFSET offsetof(struct event, start)

/* Recordings hold these values. */
enum wire_type {
	WIRE_SIGNED,
	WIRE_UNSIGNED,
	WIRE_INSTANT,
	WIRE_TEXT,
	WIRE_STRUCT,
	WIRE_ARRAY,
	WIRE_TYPE_COUNT
};

struct field {
	const char *name;
	const char *former_name; /* in older recordings; may be NULL */
	enum wire_type wire;
	size_t offset, size;

	/* Numbers outside the range are clamped, but make an enum's event invalid. */
	int64_t min, max;
	int64_t absent; /* the value in a recording that lacks the field */
	bool is_enum;
	bool required; /* a text that is never NULL */

	const struct field_table *table; /* of the struct, or of the array's items */
	size_t count_offset;		 /* of the array's size_t count */
};

struct field_table {
	const struct field *fields;
	size_t count;
	size_t size;
	/* Lets a test see which bytes of the struct are members. */
	void (*clear_padding)(void *object);
};

struct event_format {
	enum event_type type;
	const char *name;
	const struct field_table *table; /* NULL: it has no members */
};

/* Each ends with an entry that has no name. */
extern const struct event_format traced_formats[], operation_formats[], stall_formats[],
	log_formats[], figures_formats[], finding_formats[];

/* Structs that the events of several files have. */
extern const struct field_table frame_table, sleep_table, collection_table;

/* NULL if no table lists the type. */
const struct event_format *event_format_of(enum event_type type);

int64_t field_load(const struct field *field, const void *object);

static inline void field_store(const struct field *field, void *object, int64_t value)
{
	void *at = (char *)object + field->offset;

	if (field->size == 4)
		*(uint32_t *)at = (uint32_t)value;
	else if (field->size == 8)
		*(int64_t *)at = value;
	else if (field->size == 1)
		*(uint8_t *)at = (uint8_t)value;
	else if (field->size == 2)
		*(uint16_t *)at = (uint16_t)value;
}

#if __has_builtin(__builtin_clear_padding)
#define CLEAR_PADDING(object) __builtin_clear_padding(object)
#else
#define CLEAR_PADDING(object) __builtin_memset(object, 0, sizeof(*(object)))
#endif

/* Defines NAME_table from the array NAME_fields. */
#define FIELD_TABLE(name, type) DEFINE_TABLE(static, name, type)
#define SHARED_FIELD_TABLE(name, type) DEFINE_TABLE(, name, type)
#define DEFINE_TABLE(linkage, name, type)                                                          \
	static void name##_clear_padding(void *object)                                             \
	{                                                                                          \
		CLEAR_PADDING((__typeof__(type) *)object);                                         \
	}                                                                                          \
	linkage const struct field_table name##_table = {name##_fields, ARRAY_SIZE(name##_fields), \
							 sizeof(type), name##_clear_padding}

#define MEMBER(type, member) (((__typeof__(type) *)0)->member)
#define FIELD(type, member, wire_type, ...)                                             \
	{                                                                               \
		.name = #member, .wire = (wire_type), .offset = offsetof(type, member), \
		.size = sizeof(__typeof__(MEMBER(type, member))), __VA_ARGS__           \
	}

/* Signed ranges are symmetric, so that a value can be negated. */
#define SIGNED_MAX(value) (INT64_MAX >> (64 - 8 * sizeof(value)))

/* An integer with no more meaning to the reader than its type has. */
#define FIELD_SIGNED(type, member)                                                 \
	FIELD(type, member, WIRE_SIGNED, .min = -SIGNED_MAX(MEMBER(type, member)), \
	      .max = SIGNED_MAX(MEMBER(type, member)))
#define FIELD_UNSIGNED(type, member) \
	FIELD(type, member, WIRE_UNSIGNED, .min = INT64_MIN, .max = INT64_MAX)
#define FIELD_RANGE(type, member, low, high) \
	FIELD(type, member, WIRE_SIGNED, .min = (low), .max = (high))
#define FIELD_BOOL(type, member) FIELD(type, member, WIRE_UNSIGNED, .max = 1)
/* From 0 to `last`. */
#define FIELD_ENUM(type, member, last) \
	FIELD(type, member, WIRE_UNSIGNED, .max = (last), .is_enum = true)
/* Format 1 had a boolean in its place. */
#define FIELD_KIND(type)                                                         \
	FIELD(type, kind, WIRE_UNSIGNED, .max = KIND_COUNT - 1, .is_enum = true, \
	      .former_name = "handshake")
/* A duration or a count in an int64_t, or NS_UNKNOWN. */
#define FIELD_AMOUNT(type, member) \
	FIELD(type, member, WIRE_SIGNED, .min = NS_UNKNOWN, .max = AMOUNT_MAX, .absent = NS_UNKNOWN)
/* Takes the least room when it is 0 or close to the event's time. */
#define FIELD_INSTANT(type, member) \
	FIELD(type, member, WIRE_INSTANT, .min = INSTANT_MIN, .max = INSTANT_MAX)
#define FIELD_TEXT(type, member) FIELD(type, member, WIRE_TEXT, .required = true)
#define FIELD_TEXT_OR_NULL(type, member) FIELD(type, member, WIRE_TEXT, .required = false)
#define FIELD_STRUCT(type, member, fields) FIELD(type, member, WIRE_STRUCT, .table = &(fields))
/* For an array of scalars, describe a struct that has one such member. */
#define FIELD_ARRAY(type, member, count, fields) \
	FIELD(type, member, WIRE_ARRAY, .table = &(fields), .count_offset = offsetof(type, count))
