/* Pieces of text that come in any order and are written in the order of their keys. */
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "base/vec.h"

/* Zero-initialise one to start. Its memory is bounded wherever a temporary file can be made. */
struct spool {
	struct text text;
	VEC(struct spool_piece) pieces;
	size_t count;

	FILE *file;
	bool has_no_file;
	VEC(struct spool_run) runs;
	int64_t last_key; /* in the file */
};

void spool_add(struct spool *spool, int64_t key, const struct text *text);
/* Those with one key keep their order. Returns 0, or a negative errno after saying why. */
int spool_write(struct spool *spool, FILE *out);
void spool_free(struct spool *spool);
