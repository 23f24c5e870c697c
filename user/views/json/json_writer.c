#include "views/json/json_writer.h"

#include "model/cause.h"

#define REPLACEMENT_CHARACTER 0xfffd

static void add_char(struct text *out, char character)
{
	text_add_bytes(out, &character, 1);
}

static void add_quoted(struct text *out, const char *value)
{
	const char *plain = value;

	add_char(out, '"');
	while (*value) {
		const char *start = value;
		int32_t character = *value & 0x80 ? utf8_next(&value) : *value++;
		bool quote = character == '"' || character == '\\';

		if (!quote && character != '<' &&
		    ((character >= ' ' && character <= '~') || !is_terminal_control(character)))
			continue;
		text_add_bytes(out, plain, start - plain);
		plain = value;
		if (quote)
			text_addf(out, "\\%c", character);
		else
			text_addf(out, "\\u%04x",
				  character < 0 ? REPLACEMENT_CHARACTER : character);
	}
	text_add_bytes(out, plain, value - plain);
	add_char(out, '"');
}

static void begin_value(struct text *out, const char *key)
{
	int last = out->length ? out->data[out->length - 1] : '\n';

	if (last != '{' && last != '[' && last != '\n')
		add_char(out, ',');
	if (key) {
		add_quoted(out, key);
		add_char(out, ':');
	}
}

void json_open(struct text *out, const char *key, char bracket)
{
	begin_value(out, key);
	add_char(out, bracket);
}

void json_close(struct text *out, char bracket)
{
	add_char(out, bracket);
}

void json_int(struct text *out, const char *key, int64_t value)
{
	begin_value(out, key);
	text_add_int(out, value);
}

void json_real(struct text *out, const char *key, double value)
{
	begin_value(out, key);
	text_addf(out, "%.12g", value);
}

void json_bool(struct text *out, const char *key, bool value)
{
	begin_value(out, key);
	text_add(out, value ? "true" : "false");
}

void json_ns(struct text *out, const char *key, int64_t ns)
{
	if (ns != NS_UNKNOWN)
		json_int(out, key, ns);
}

void json_string(struct text *out, const char *key, const char *value)
{
	if (!value)
		return;
	begin_value(out, key);
	add_quoted(out, value);
}

void json_words(struct text *out, const char *key, struct text *words)
{
	json_string(out, key, words->length ? words->data : NULL);
	text_clear(words);
}

void json_strings(struct text *out, const char *key, const char *const *values, size_t count)
{
	json_open(out, key, '[');
	for (size_t i = 0; i < count; i++)
		json_string(out, NULL, values[i]);
	json_close(out, ']');
}

void json_id(struct text *out, const char *key, int64_t id)
{
	if (id)
		json_int(out, key, id);
}

void json_open_line(struct text *out, const char *type)
{
	json_open(out, NULL, '{');
	json_string(out, "type", type);
}

void json_close_line(struct text *out)
{
	text_add(out, "}\n");
}
