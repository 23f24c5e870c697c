/*
 * Each poll reads the present file to its end, and then asks whether another has taken its place.
 * If so, that is kept as `next_fd` while the old one is read to its end once more: the JVM may have
 * written to it in between. A file that was emptied in place is read from its start again.
 */
#include "logs/live/feed.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

/* A poll reads so many blocks or files at most: some milliseconds of work. */
#define POLL_STEP_LIMIT 64
/* A JVM that is traced from its start may have written its first lines already. */
#define BACKLOG_BYTES 16384
/* After a rotation, the next may come soon enough for the JVM to go round all its files. */
#define HURRY_NS NS_PER_S

static int open_log(struct log_tail *tail, const char *suffix)
{
	return log_place_open(&container_of(tail, struct log_feed, tail)->place, suffix);
}

static void emit_record(struct record_sink *sink, struct log_record *record)
{
	struct log_feed *feed = container_of(sink, struct log_feed, records);
	struct event_logged *line = &record->event.logged;

	if (!is_joinable(record))
		return;
	jvm_clocks_learn(&feed->clocks, &record->stamp, feed->read_ns);
	jvm_clocks_place(&feed->clocks, &record->stamp, line);
	/* A stamp from the future is on some other clock. */
	if (line->earliest_ns > feed->read_ns)
		line->earliest_ns = NS_UNKNOWN;
	if (line->latest_ns == NS_UNKNOWN || line->latest_ns > feed->read_ns)
		line->latest_ns = feed->read_ns;
	traced_log_emit(&feed->log, line, feed->read_ns);
}

void log_feed_init(struct log_feed *feed, const struct log_host *host, struct jvm *jvm,
		   uint32_t jvm_id)
{
	*feed = (struct log_feed){
		.place = {.host = host, .jvm = jvm},
		.tail.open = open_log,
		.fd = -1,
		.next_fd = -1,
		.log = {.assembler = assembler_new(&feed->records), .jvm = jvm_id},
		.records.record = emit_record,
	};
}

static void read_from(struct log_feed *feed, off_t offset)
{
	lseek(feed->fd, offset, SEEK_SET);
	feed->bookmark = (struct log_bookmark){0};
	log_bookmark_set(&feed->bookmark, feed->fd);
	log_batches_free(feed->batches);
	feed->batches = log_batches_new(log_input_growing(feed->fd, "the JVM's log"), false);
}

void log_feed_start(struct log_feed *feed, int fd, enum log_content expected)
{
	feed->fd = fd;
	feed->log.content = expected;
	if (fd < 0)
		return;

	off_t size = lseek(fd, 0, SEEK_END);

	read_from(feed, MAX(size - BACKLOG_BYTES, 0));
}

static void report_gap(struct log_feed *feed, const char *note)
{
	traced_log_gap(&feed->log, 0, feed->noted_gap ? NULL : note, feed->read_ns);
	feed->noted_gap = true;
}

static void report_lost_files(struct log_feed *feed)
{
	report_gap(feed, "parts of the JVM's log were gone before they could be read: "
			 "raise its filesize or filecount");
}

/* At the end of a file. False if there is no more to read for now. */
static bool move_on(struct log_feed *feed)
{
	bool gap = false;

	if (feed->next_fd >= 0) {
		if (feed->fd >= 0)
			close(feed->fd);
		feed->fd = feed->next_fd;
		feed->next_fd = -1;
		read_from(feed, 0);
		return true;
	}
	feed->next_fd = feed->fd < 0 ? log_place_open(&feed->place, "")
				     : log_tail_next(&feed->tail, feed->fd, &gap);
	if (feed->next_fd == -ENOENT)
		feed->next_fd = log_place_open_renamed(&feed->place);
	if (gap)
		report_lost_files(feed);
	return feed->next_fd >= 0;
}

static void notice_truncation(struct log_feed *feed)
{
	if (feed->fd < 0 || log_bookmark_holds(&feed->bookmark, feed->fd))
		return;

	/* A JVM that does not append goes on where it was, and leaves a hole before that. */
	off_t data = lseek(feed->fd, 0, SEEK_DATA);

	read_from(feed, MAX(data, 0));
	report_gap(feed,
		   "the JVM's log was emptied, as copytruncate does, so pauses near that moment "
		   "may not be joined to it: let the JVM rotate it, with filecount and filesize");
}

static bool read_block(struct log_feed *feed)
{
	struct log_batch *batch;
	int status = feed->batches ? log_batches_next(feed->batches, &batch) : 0;

	feed->read_ns = feed->place.host->now_ns();
	if (status > 0)
		traced_log_add(&feed->log, batch->lines.items, batch->lines.count);
	if (status < 0) {
		/* Until the next file: the error would only repeat. */
		log_batches_free(feed->batches);
		feed->batches = NULL;
		report_lost_files(feed);
	}
	return status > 0;
}

static void read_clocks(struct log_feed *feed)
{
	const struct log_host *host = feed->place.host;
	const struct jvm_info *info = host->describe(feed->place.jvm);

	feed->read_ns = host->now_ns();

	int64_t wall_ns = clock_ns(CLOCK_REALTIME) - feed->read_ns;

	if (host->now_ns() - feed->read_ns < NS_PER_MS / 10)
		feed->clocks.wall_ns = wall_ns;
	feed->clocks.monotonic_ns = info->clock_offset_ns;
	feed->clocks.origin_ns = info->uptime_origin_ns;
}

bool log_feed_poll(struct log_feed *feed, struct event_sink *out)
{
	size_t rotations = feed->tail.finished_count;
	int steps = 0;

	read_clocks(feed);
	feed->log.out = out;
	feed->log.path = feed->place.path;
	traced_log_announce(&feed->log, feed->log.content, feed->read_ns);
	notice_truncation(feed);
	for (; steps < POLL_STEP_LIMIT && (read_block(feed) || move_on(feed)); steps++)
		feed->log.path = feed->place.path;
	log_bookmark_set(&feed->bookmark, feed->fd);
	traced_log_flush(&feed->log);
	/* The backlog's faults are not this trace's. */
	if (!feed->polled)
		feed->log.damaged = feed->log.dropped = 0;
	feed->polled = true;
	traced_log_report(&feed->log, feed->read_ns);
	if (feed->tail.finished_count != rotations)
		feed->hurry_until_ns = feed->read_ns + HURRY_NS;
	return steps == POLL_STEP_LIMIT || feed->read_ns < feed->hurry_until_ns;
}

void log_feed_free(struct log_feed *feed)
{
	if (feed->fd >= 0)
		close(feed->fd);
	if (feed->next_fd >= 0)
		close(feed->next_fd);
	log_batches_free(feed->batches);
	traced_log_free(&feed->log);
	log_place_free(&feed->place);
}
