/* A folder of segments that never takes more than a bound. The oldest make room. */
#pragma once

#include "recording/recording.h"
#include "recording/segments.h"

struct folder {
	struct recording_store store; /* appends to the newest segment */
	int fd, newest_fd;
	segment_list segments;
	int64_t bound, bytes;
	int64_t bytes_when_full; /* the most that it had when the disk was; 0: it has not been */
};

/* Makes it if need be, and keeps other recorders out. Says why it failed. Close it in any case. */
int folder_open(struct folder *folder, const char *path, int64_t bound);
/* These two return 0, or a negative errno without saying why. */
int folder_begin_segment(struct folder *folder, int64_t wall_ns);
int folder_end_segment(struct folder *folder);
void folder_close(struct folder *folder);
