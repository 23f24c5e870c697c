/* Records a made-up night into a folder, and reads parts of that again. */
#pragma once

#include "analysis/analysis.h"
#include "flight/recorder.h"
#include "night.h"
#include "recording/segments.h"

#define FOLDER "night"

/* What a view was told. */
struct outcome {
	struct sink sink;
	struct analysis *analysis;
	struct summary summary;
	struct diagnosis diagnosis;
	int64_t p50_ns;
	int64_t slow, blamed; /* the second: on the hog, by a thread with its name */
	uint64_t slow_digest;
};

struct event_sink *listen_for(struct outcome *outcome);
/* The caller frees its analysis. */
int read_part(struct outcome *outcome, const char *path, const char *since, const char *until);

struct flight_recorder *start_recorder(struct night *night, int64_t bound);
void stop_recorder(struct night *night, struct flight_recorder *recorder);
segment_list list_segments(int64_t *bytes);
void put_file(const char *path, const char *text);

/* For cmocka: around a group of tests, and after each one. */
int enter_scratch_directory(void **state);
int remove_scratch_directory(void **state);
int remove_folder(void **state);
