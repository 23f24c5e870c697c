/* Adds results up into a summary, keeping only what the view wishes for. */
#pragma once

#include "base/table.h"
#include "model/sink.h"

/* Zero-initialise it, then call summarizer_init(). */
struct summarizer {
	struct summary summary;
	struct wishes wishes;
	struct table operations, threads, repeats;
	struct arena arena;
	int64_t threads_left_out, findings_left_out;
	int64_t slowest_floor_ns[KIND_COUNT]; /* to enter the list */
};

void summarizer_init(struct summarizer *summarizer, const struct wishes *wishes);
/* Its summary must last as long as this does or, for an endless view, until it is forgotten. */
void summarizer_jvm(struct summarizer *summarizer, struct jvm_summary *jvm);
void summarizer_episode(struct summarizer *summarizer, struct jvm_summary *jvm,
			const struct episode *episode);
/* Only that, for one that is not counted. */
void summarizer_track_open(struct summarizer *summarizer, const struct episode *episode);
void summarizer_finding(struct summarizer *summarizer, const struct finding *finding);
void summarizer_note(struct summarizer *summarizer, const char *text);
/* Drops what refers to a JVM that is about to be freed. Only for an endless view. */
void summarizer_forget(struct summarizer *summarizer, const struct jvm_info *jvm);
void summarizer_sort_threads(struct summarizer *summarizer);
void summarizer_reset_threads(struct summarizer *summarizer);
/* Sorts every list, and counts what is still open as incomplete. */
void summarizer_finish(struct summarizer *summarizer);
void summarizer_free(struct summarizer *summarizer);
