/* How one family of metrics is written, a sample at a time. */
#pragma once

#include "views/prometheus/series.h"

/* One family of one JVM, being written. */
struct writer {
	struct text *out;
	const char *name;
	const struct metrics *metrics;
	const struct jvm_series *jvm;
	const struct kind_series *episodes;
};

struct family {
	const char *name, *type;
	void (*write)(const struct writer *to);
	const char *help;
};

/* `label` and `cause` may be NULL. */
void begin_sample(const struct writer *to, const char *suffix, const char *label,
		  const char *cause);
/* `value` is one of our own names, and needs no escapes. */
void begin_labelled(const struct writer *to, const char *name, const char *value);
void end_count(const struct writer *to, int64_t count);
void end_seconds(const struct writer *to, int64_t ns);
