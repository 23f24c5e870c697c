/* One log of a JVM that is being traced, read as it grows. */
#pragma once

#include "logs/input/batches.h"
#include "logs/live/place.h"
#include "logs/live/tail.h"
#include "logs/records/traced_log.h"

struct log_feed {
	struct log_place place;
	struct log_tail tail;
	int fd, next_fd; /* negative while there is none */
	struct log_batches *batches;
	struct log_bookmark bookmark;

	struct traced_log log;
	struct jvm_clocks clocks;
	struct record_sink records;
	bool polled, noted_gap;
	int64_t read_ns; /* when the last block had been read */
	int64_t hurry_until_ns;
};

void log_feed_init(struct log_feed *feed, const struct log_host *host, struct jvm *jvm,
		   uint32_t jvm_id);
/* From shortly before its end. Takes over `fd`, which is negative for a log that is yet to come. */
void log_feed_start(struct log_feed *feed, int fd, enum log_content expected);
/* As log_follower_poll(). */
bool log_feed_poll(struct log_feed *feed, struct event_sink *out);
void log_feed_free(struct log_feed *feed);
