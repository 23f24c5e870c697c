/* The files of a source, with the segments of each flight recorder's folder in its place. */
#pragma once

#include "base/source.h"
#include "cli/moment.h"

struct shelved {
	struct source source;
	char *path;
	bool is_segment;
	bool is_outermost; /* no segment of its folder that opens lies beyond it, at one end */
	/* The times for which it is read: its own, and its neighbours', whose episodes it cuts. */
	struct period reach;
};

typedef VEC(struct shelved) shelf;

/* Returns 0, or a negative errno after saying why. Free it in any case. */
int shelf_fill(shelf *files, const char *const *paths, size_t count);
void shelf_free(shelf *files);
