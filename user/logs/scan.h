/* Finds the next of many labels in a text, at about the speed at which memory can be read. */
#pragma once

#include "base/util.h"

#define SCAN_KEY_SIZE 4
#define SCAN_LABEL_LIMIT 32

struct scan_label {
	char text[48]; /* padded with zeros */
	size_t length;
	size_t key; /* where it has SCAN_KEY_SIZE ASCII bytes that are rare in other text */
};

/* Zero-initialise one to start. */
struct scanner {
	/* For each byte of a key, by its low and its high half: the groups that allow that value.
	 */
	uint8_t low[SCAN_KEY_SIZE][16], high[SCAN_KEY_SIZE][16];
	uint32_t by_key[256]; /* for each hash of a key, a bit for each label */
	struct scan_label labels[SCAN_LABEL_LIMIT];
	size_t count, distinct_keys;
};

/* Labels are numbered as they are added. Of two that match at one key, the earlier wins. */
void scanner_add(struct scanner *scanner, const char *text, const char *key);
/*
 * The start of the first label within [from, end), with its number in `which`; else NULL.
 * Reads up to 64 bytes past `end`.
 */
const char *scanner_find(const struct scanner *scanner, const char *from, const char *end,
			 size_t *which);
