#include "views/html/names.h"

#include "views/json/json_writer.h"

#define MAX_NAMES_BYTES (128 << 10)
#define MAX_TEXT_BYTES 2048

int32_t names_number(struct names *names, const char *text)
{
	uint64_t key = table_key(text, 0);
	int32_t *number = table_get(&names->numbers, key);

	if (number)
		return *number;
	if (!text || names->json.length > MAX_NAMES_BYTES)
		return NO_NAME;
	number = arena_alloc(&names->arena, sizeof(*number));
	*number = (int32_t)names->numbers.count;
	table_put(&names->numbers, key, number);
	json_name(&names->json, NULL, text);
	return *number;
}

void names_write(const struct names *names, struct text *out, const char *key)
{
	json_open(out, key, '[');
	text_add(out, text_str(&names->json));
	json_close(out, ']');
}

void names_free(struct names *names)
{
	table_free(&names->numbers, NULL);
	arena_free(&names->arena);
	text_free(&names->json);
}

void json_name(struct text *out, const char *key, const char *name)
{
	struct text printable = {0};

	if (!name)
		return;
	text_add_printable(&printable, name);
	if (printable.length > MAX_TEXT_BYTES) {
		printable.length = MAX_TEXT_BYTES;
		text_add(&printable, "...");
	}
	json_string(out, key, text_str(&printable));
	text_free(&printable);
}

void json_name_words(struct text *out, const char *key, struct text *words)
{
	json_name(out, key, words->length ? words->data : NULL);
	text_clear(words);
}
