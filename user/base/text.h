/* A growing string, and the formats that people read. Zero-initialise one to start. */
#pragma once

#include <string.h>

#include "base/util.h"

struct text {
	char *data;
	size_t length, capacity;
};

void text_grow(struct text *text, size_t more);

/* Room for so many more bytes and a NUL. */
static inline void text_reserve(struct text *text, size_t more)
{
	if (text->length + more >= text->capacity)
		text_grow(text, more);
}

static inline void text_add_bytes(struct text *text, const void *bytes, size_t count)
{
	text_reserve(text, count);
	memcpy(text->data + text->length, bytes, count);
	text->length += count;
	text->data[text->length] = '\0';
}

static inline void text_add(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string));
}

static inline const char *text_str(const struct text *text)
{
	return text->length ? text->data : "";
}

static inline void text_clear(struct text *text)
{
	text->length = 0;
}

void text_addf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_add_int(struct text *text, int64_t value);
/*
 * For untrusted names: controls, direction overrides and bytes that are not UTF-8 become escapes.
 */
void text_add_printable(struct text *text, const char *string);
void text_free(struct text *text);

/* Decodes one character and moves past it. A byte that is not UTF-8 gives -1 and is skipped. */
int32_t utf8_next(const char **cursor);
/* Whether a terminal would act on this character rather than show it. */
bool is_terminal_control(int32_t character);

struct duration_text {
	char text[24];
};

struct duration_text format_duration(int64_t ns);
/* "850 ns", "12.0 us", "81.3 ms", "2.26 s". Valid until the end of the statement. */
#define DURATION(ns) (format_duration(ns).text)
/* "s" unless the count is one. */
#define PLURAL(count) ((count) == 1 ? "" : "s")
