/* What HotSpot's operations are, by their names. Those of handshakes are among them. */
#pragma once

#include "base/util.h"

enum operation_trait {
	OPERATION_COLLECTS = 1,
	/* A thread of the VM asks for it, so no application thread waits for it to begin. */
	OPERATION_IS_THE_VMS = 2,
	OPERATION_EXITS = 4,
	/* A collection that was asked for by name, and not because an allocation failed. */
	OPERATION_IS_EXPLICIT = 8,
};

struct operation_info {
	const char *pattern; /* for fnmatch() */
	unsigned traits;
	const char *advice; /* for when they cost too much; NULL: nothing sound to say */
};

/* Never NULL: an operation that is not known, or has no name, has no traits. */
const struct operation_info *operation_info(const char *name);
