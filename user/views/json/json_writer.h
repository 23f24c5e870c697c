/*
 * Appends JSON to a text with no tree in between: `trace --json` must keep up with 100,000
 * episodes a second. Commas come by themselves. `key` is NULL inside an array and at the top.
 */
#pragma once

#include "base/text.h"

/* `bracket` is '{' or '['. */
void json_open(struct text *out, const char *key, char bracket);
void json_close(struct text *out, char bracket);
/* A record of JSON Lines. */
void json_open_line(struct text *out, const char *type);
void json_close_line(struct text *out);
void json_int(struct text *out, const char *key, int64_t value);
/* To twelve digits. It must be finite. */
void json_real(struct text *out, const char *key, double value);
void json_bool(struct text *out, const char *key, bool value);
/* For IDs and counts, where 0 is not known and is left out. */
void json_id(struct text *out, const char *key, int64_t id);
/* Leaves out a time that is not known. */
void json_ns(struct text *out, const char *key, int64_t ns);
/* Leaves out NULL. The result is valid UTF-8, and inert in a terminal and in a <script>. */
void json_string(struct text *out, const char *key, const char *value);
/* Leaves out an empty text, and empties it for the next. */
void json_words(struct text *out, const char *key, struct text *words);
void json_strings(struct text *out, const char *key, const char *const *values, size_t count);
