/*
 * The episodes that keep their detail, within a budget. Each kind of verdict has a shelf, and the
 * fullest shelf gives up its mildest: a thousand long collections cannot crowd out one page fault.
 * Zero-initialise to start.
 */
#pragma once

#include "views/html/overview.h"

#define SHORTLIST_BYTES (2 << 20)
#define SHORTLIST_ORDINARY 100

struct kept {
	int64_t rank;
	char *json;
	size_t bytes;
};

struct shelf {
	VEC(struct kept) kept; /* worst first */
	size_t bytes;
	int64_t least_rank; /* that is still of interest */
};

struct shortlist {
	/* The abnormal by verdict, then the ordinary; each for pauses and for the other kinds. */
	struct shelf shelves[2 * (VERDICT_KINDS + 1)];
	size_t bytes;
};

bool shortlist_wants(struct shortlist *list, const struct point *point);
void shortlist_add(struct shortlist *list, const struct point *point, const struct text *json);
void shortlist_write(const struct shortlist *list, struct text *out, const char *key);
void shortlist_free(struct shortlist *list);
