/* Texts that repeat, each written once and referred to by its number. Zero-initialise to start. */
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "base/text.h"

#define NO_NAME (-1)

struct names {
	struct table numbers;
	struct arena arena;
	struct text json;
};

/* NO_NAME for NULL, and for new texts once there are too many. */
int32_t names_number(struct names *names, const char *text);
void names_write(const struct names *names, struct text *out, const char *key);
void names_free(struct names *names);

/* A JSON string as a person should see it: controls become visible escapes. Leaves out NULL. */
void json_name(struct text *out, const char *key, const char *name);
/* The same. It leaves out an empty text, and empties it for the next. */
void json_name_words(struct text *out, const char *key, struct text *words);
