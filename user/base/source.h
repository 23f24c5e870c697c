/*
 * The bytes of a file, a pipe or stdin, unpacked if they are gzip. It opens at its first use, and a
 * look at its start takes nothing away, so a pipe can be handed to whoever reads its kind.
 * Each function that can fail returns a negative errno after saying why.
 */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "base/vec.h"

#define SOURCE_PEEK_LIMIT 8

struct source {
	const char *path, *name;
	bool regular;
	bool rereadable; /* after source_close(), it starts again */
	int64_t modified_ns;
	const char *damage; /* why it ended before it should have, or NULL */
	int fd;		    /* negative while it is closed */

	bool growing, ended;
	FILE *copy;
	struct gunzip *gunzip;
	char ahead[SOURCE_PEEK_LIMIT];
	size_t ahead_count;
};

typedef VEC(struct source) source_list;

/* "-" is stdin. The path must last. */
int source_init(struct source *source, const char *path);
/* A plain file that is still being written, from the descriptor's offset. It needs no freeing. */
struct source source_growing(int fd, const char *name);
/* Opens it, and fills `ahead` as far as it has bytes. */
int source_peek(struct source *source);
/* After source_peek(). */
bool source_starts_with(const struct source *source, const char *magic);
/* 0 at the end, or for now if it is growing. A signal ends it, so that Ctrl-C gives a result. */
ssize_t source_read(struct source *source, void *to, size_t size);
/* Fewer than `size` only at the end. */
ssize_t source_read_fully(struct source *source, void *to, size_t size);
/* Makes it rereadable: a pipe is read to its end, into a temporary file. */
int source_keep(struct source *source);
void source_close(struct source *source);
void source_free(struct source *source);
