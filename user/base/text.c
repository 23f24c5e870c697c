#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void text_grow(struct text *text, size_t more)
{
	text->capacity = MAX(2 * text->capacity, text->length + more + 64);
	text->data = xreallocarray(text->data, text->capacity, 1);
}

void text_addf(struct text *text, const char *format, ...)
{
	for (size_t needed = 0;;) {
		va_list args;
		size_t room;

		text_reserve(text, needed);
		room = text->capacity - text->length;
		va_start(args, format);
		int written = vsnprintf(text->data + text->length, room, format, args);
		va_end(args);
		needed = MAX(written, 0);
		if (needed < room) {
			text->length += needed;
			return;
		}
	}
}

void text_add_int(struct text *text, int64_t value)
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	char digits[20];
	size_t first = sizeof(digits);

	do
		digits[--first] = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		digits[--first] = '-';
	text_add_bytes(text, digits + first, sizeof(digits) - first);
}

/* Not mbrtowc: a static binary cannot count on a UTF-8 locale being installed. */
int32_t utf8_next(const char **cursor)
{
	static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)(*cursor)++;
	int following = (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	int32_t value = bytes[0] & (0x3f >> following);

	if (bytes[0] < 0x80)
		return bytes[0];
	if (!following || bytes[0] > 0xf4)
		return -1;
	for (int i = 1; i <= following; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return -1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[following] || value > 0x10ffff || (value & ~0x7ff) == 0xd800)
		return -1;
	*cursor += following;
	return value;
}

bool is_terminal_control(int32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_add_printable(struct text *text, const char *string)
{
	while (*string) {
		const char *start = string;
		int32_t character = utf8_next(&string);

		if (character < 0x80 && is_terminal_control(character))
			text_addf(text, "\\x%02x", (unsigned char)*start);
		else if (is_terminal_control(character))
			text_addf(text, "\\u%04x", character);
		else
			text_add_bytes(text, start, string - start);
	}
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){0};
}

struct duration_text format_duration(int64_t ns)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	struct duration_text result;
	double value = (double)ns;
	size_t unit = 0;
	int decimals = 0;

	if (ns >= 1000 * NS_PER_S) {
		int minutes = (int)(ns / NS_PER_S / 60);

		if (minutes < 120)
			snprintf(result.text, sizeof(result.text), "%d min", minutes);
		else
			snprintf(result.text, sizeof(result.text), "%.1f h", minutes / 60.0);
		return result;
	}
	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	if (unit)
		decimals = (value < 99.95) + (value < 9.995);
	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, units[unit]);
	return result;
}
