/* Files that people take for a JVM's log, and that are something else. */
#pragma once

#include "base/util.h"

struct foreign_format {
	const char *sign;
	enum {
		SIGN_ANYWHERE, /* near the start. A log may have it too, among other output */
		SIGN_FIRST,    /* an archive that is not compressed may yet hold a log's lines */
		SIGN_BINARY, /* first, and with a NUL after it. Nothing in such a file is a line */
	} place;
	const char *verdict; /* follows the file's name */
};

/* By the first bytes of a file; NULL if they tell nothing. */
const struct foreign_format *foreign_format_of(const char *start, size_t length);
