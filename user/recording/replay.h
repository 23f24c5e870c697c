/* Turns a recording's uncompressed blocks into a whole trace, however the blocks end. */
#pragma once

#include "base/table.h"
#include "recording/decode.h"
#include "recording/upgrade.h"

/* Zero-initialise one, and set `out` and `format`. */
struct replay {
	struct event_sink *out;
	int format;
	struct decoder decoder;
	struct upgrade upgrade;
	struct table open_jvms;
	bool started, is_segment;
	bool is_continued; /* unless it ends early, its JVMs do not go with it */
	int64_t start_ns, latest_ns;
};

enum replay_status {
	REPLAY_WANTS_MORE,
	REPLAY_ENDED,
	REPLAY_DAMAGED,
};

enum replay_status replay_block(struct replay *replay, const void *bytes, size_t size);
/* Ends the trace and frees the replay. `problem` says why the blocks ended early, or is NULL. */
void replay_finish(struct replay *replay, const char *problem);
