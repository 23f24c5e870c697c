/* Runs logs through the reader and the analysis, and keeps all that comes out. */
#pragma once

#include "base/text.h"
#include "model/event.h"
#include "model/sink.h"

struct log_results {
	struct sink sink;
	struct arena arena;
	int status;
	const char *errors; /* what went to stderr */
	int64_t wall_ns;
	VEC(const struct jvm_info *) jvms;
	VEC(const struct episode *) safepoints; /* handshakes too */
	VEC(const struct finding *) findings;
	struct text notes;
	int64_t count, incomplete, damaged, total_ns, reach_ns, duration_ns;
	int64_t gc_only, gc_only_ns;
};

/* Forgets the results before, so that one struct serves a whole test. Zero-initialise it. */
void log_results_reset(struct log_results *results);
void log_results_of_files(struct log_results *results, const char *const *paths, size_t count);
void log_results_of_bytes(struct log_results *results, const void *bytes, size_t size);
/* Fails the test unless the log is accepted. */
void log_results_of(struct log_results *results, const char *text);

/* A file with no name; its path lasts until the descriptor is closed. */
struct memory_file {
	int fd;
	char path[32];
};

struct memory_file memory_file(const void *bytes, size_t size);
/* Fails the test where the finding has no such figure. */
int64_t figure_value(const struct finding *finding, const char *name);
