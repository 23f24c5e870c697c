/* Something worth saying that is not one safepoint's verdict. */
#pragma once

#include "model/jvm_info.h"

/* A JSON field of the finding: `text` where that is set, else `value`. */
struct figure {
	const char *name;
	int64_t value;
	const char *text;
};

struct finding {
	const struct jvm_info *jvm;
	const char *kind;
	const char *text;
	const char *advice; /* may be NULL */
	int64_t begin_ns;   /* since the trace's start; NS_UNKNOWN if it has no one moment */
	const struct figure *figures;
	size_t figure_count;
};

/* A deep copy, but for `jvm`. */
struct finding *finding_copy(struct arena *arena, const struct finding *finding);
