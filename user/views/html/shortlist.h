/*
 * The episodes that keep their detail, within a budget. Each kind of verdict has a shelf, worst
 * first, so that a thousand long collections cannot crowd out one page fault. To make room, the
 * ordinary episodes go first. Then the fullest shelf's mildest gives up its drawing, and only when
 * drawings are down to their share, its verdict too. Zero-initialise to start.
 */
#pragma once

#include "views/html/overview.h"

#define SHORTLIST_BYTES (2 << 20)
#define SHORTLIST_DRAWING_BYTES (SHORTLIST_BYTES / 2)
#define SHORTLIST_ORDINARY 100

/* The parts of a detail, in the order in which they are written. */
enum detail_part {
	DETAIL_WORDS,
	DETAIL_DRAWING,
	DETAIL_PARTS
};

struct kept {
	int64_t rank;
	char *json; /* an object that lacks its closing brace */
	size_t bytes[DETAIL_PARTS];
};

struct shelf {
	VEC(struct kept) kept;
	size_t bytes[DETAIL_PARTS];
	int64_t least_rank[DETAIL_PARTS]; /* that is still of interest */
};

struct shortlist {
	/* For each kind of episode: the slow ones by their verdict, and last the ordinary. */
	struct shelf shelves[KIND_COUNT][VERDICT_KINDS + 1];
	size_t bytes[DETAIL_PARTS];
};

bool shortlist_wants(struct shortlist *list, const struct point *point, enum detail_part part);
/* `json` has `word_bytes` of words, and then any drawing. */
void shortlist_add(struct shortlist *list, const struct point *point, const struct text *json,
		   size_t word_bytes);
void shortlist_write(const struct shortlist *list, struct text *out, const char *key);
void shortlist_free(struct shortlist *list);
