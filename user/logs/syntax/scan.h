/* Finds the next of many labels in a text, at about the speed at which memory can be read. */
#pragma once

#include "base/util.h"

#define SCAN_KEY_SIZE 4
#define SCAN_LABEL_LIMIT 64
/* The text is searched in stretches of so many bytes. */
#define SCAN_STRETCH 4096

struct scan_label {
	char text[48]; /* padded with zeros */
	uint64_t mask; /* for as much of it as its first word holds */
	uint32_t length;
	uint32_t key; /* where its key starts */
};

/* Zero-initialise one to start. */
struct scanner {
	/* For each byte of a key, the groups that allow it: by all of it, and by either half. */
	uint8_t whole[SCAN_KEY_SIZE][128], low[SCAN_KEY_SIZE][16], high[SCAN_KEY_SIZE][16];
	uint64_t by_key[256]; /* for each hash of a key, a bit for each label */
	struct scan_label labels[SCAN_LABEL_LIMIT];
	size_t count;
};

/* A search through one text. Set the first three, and zero the counts. */
struct scan {
	const struct scanner *scanner;
	const char *text, *end;
	size_t searched;     /* bytes of the text, which end with the present stretch */
	const char *stretch; /* its start */
	size_t next, count;
	uint16_t marks[SCAN_STRETCH + 2]; /* where in it a key may stand */
};

/*
 * Labels are numbered as they are added. Of two that match at one key, the earlier wins.
 * `key` is three or four ASCII bytes of the label that are rare in other text.
 */
void scanner_add(struct scanner *scanner, const char *text, const char *key);
/* The same, for a label that only scanner_match() has to find. */
void scanner_add_prefix(struct scanner *scanner, const char *text);
/* Marks the next stretch; false if there is none. Reads up to 68 bytes past the end. */
bool scan_stretch(struct scan *scan);

static inline uint8_t scan_hash(const char *key)
{
	return ((uint32_t)load_word(key) << 8) * 2654435761U >> 24;
}

static inline bool scan_has_label(const char *text, const struct scan_label *label)
{
	if ((load_word(text) ^ load_word(label->text)) & label->mask)
		return false;
	/* From its end back, so that no other word needs a mask. */
	for (ptrdiff_t i = (ptrdiff_t)label->length - 8; i > 0; i -= 8)
		if (load_word(text + i) != load_word(label->text + i))
			return false;
	return true;
}

/* The number of the label that has its key at `key` and starts at `from` or later, or -1. */
static inline int scanner_match(const struct scanner *scanner, const char *from, const char *key)
{
	for (uint64_t labels = scanner->by_key[scan_hash(key)]; labels; labels &= labels - 1) {
		int number = __builtin_ctzll(labels);
		const struct scan_label *label = &scanner->labels[number];

		if ((size_t)(key - from) >= label->key && scan_has_label(key - label->key, label))
			return number;
	}
	return -1;
}

/*
 * The start of the first label from `from` on, with its number in `which`; else NULL.
 * `from` never goes back. No label holds a newline, and the text ends with one.
 */
static inline const char *scan_next(struct scan *scan, const char *from, int *which)
{
	do {
		while (scan->next < scan->count) {
			const char *key = scan->stretch + scan->marks[scan->next++];

			if (key >= from && (*which = scanner_match(scan->scanner, from, key)) >= 0)
				return key - scan->scanner->labels[*which].key;
		}
	} while (scan_stretch(scan));
	return NULL;
}
