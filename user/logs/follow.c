#include "logs/follow.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/diag.h"
#include "jvm/process/process.h"
#include "logs/input/batches.h"
#include "logs/input/outputs.h"
#include "logs/input/tail.h"
#include "logs/records/traced_log.h"

/* A poll reads so many blocks or files at most: some milliseconds of work. */
#define POLL_STEP_LIMIT 64
/* A JVM that is traced from its start may have written its first lines already. */
#define BACKLOG_BYTES 16384
/* After a rotation, the next may come soon enough for the JVM to go round all its files. */
#define HURRY_NS NS_PER_S
#define ASYNC_GRACE_US 5000
#define DESCRIPTOR_LIMIT 4096

struct log_follower {
	struct jvm *jvm;
	uint32_t jvm_id;
	struct arena arena;

	/* The log's name. */
	char *path;
	bool path_is_ours; /* else it is as the JVM sees it */
	struct log_output output;

	struct log_tail tail;
	int fd, next_fd; /* negative while there is none */
	struct log_batches *batches;

	struct traced_log log;
	struct jvm_clocks clocks;
	struct record_sink records;
	struct event_sink *out; /* during a poll */
	bool announced, noted_gap;
	int64_t read_ns; /* when the last block had been read */
	int64_t hurry_until_ns;
};

static int open_log(struct log_tail *tail, const char *suffix)
{
	struct log_follower *follower = container_of(tail, struct log_follower, tail);
	char *path = xasprintf("%s%s", follower->path, suffix);
	int fd = follower->path_is_ours ? open_regular_file(AT_FDCWD, path)
					: jvm_open_file(follower->jvm, path);

	free(path);
	return fd;
}

static bool read_descriptor(struct jvm *jvm, const char *number, char *target, size_t size)
{
	char *link = xasprintf("/proc/%d/fd/%s", jvm_describe(jvm)->pid, number);
	ssize_t length = readlink(link, target, size - 1);

	free(link);
	target[MAX(length, 0)] = '\0';
	return length > 0;
}

/* Only the JVM's open files tell what it made of %t, or which of its numbered files is in use. */
static char *find_open_file(struct jvm *jvm, const struct log_output *output)
{
	char *path = xasprintf("/proc/%d/fd", jvm_describe(jvm)->pid), target[PATH_MAX];
	int directory_length = (int)(basename(output->name) - output->name);
	DIR *descriptors = opendir(path);
	const struct dirent *entry;

	free(path);
	path = NULL;
	for (int i = 0;
	     descriptors && !path && i < DESCRIPTOR_LIMIT && (entry = readdir(descriptors)); i++) {
		if (!read_descriptor(jvm, entry->d_name, target, sizeof(target)) ||
		    !log_output_names(output, target))
			continue;
		path = memchr(output->name, '%', directory_length)
			       ? xstrdup(target)
			       : xasprintf("%.*s%s", directory_length, output->name,
					   basename(target));
	}
	if (descriptors)
		closedir(descriptors);
	return path;
}

static bool name_varies(const struct log_output *output)
{
	return output->name && (output->numbered || strchr(output->name, '%'));
}

static void set_path(struct log_follower *follower, char *path)
{
	if (!path)
		return;
	free(follower->path);
	follower->path = path;
}

static int open_output(struct log_follower *follower, const struct log_output *output)
{
	follower->output = *output;
	follower->path_is_ours = output->fd;
	set_path(follower, output->fd ? xasprintf("/proc/%d/fd/%d",
						  jvm_describe(follower->jvm)->pid, output->fd)
				      : xstrdup(output->name));
	if (name_varies(output))
		set_path(follower, find_open_file(follower->jvm, output));
	return open_log(&follower->tail, "");
}

static bool is_starting(struct jvm *jvm)
{
	return !jvm_vm_thread(jvm);
}

/* The most detailed output that is a regular file, or is yet to be made. */
static bool find_log(struct log_follower *follower)
{
	log_outputs outputs = {0};
	bool found = false;

	log_outputs_parse(jvm_options(follower->jvm), &follower->arena, &outputs);
	for (enum log_level level = LEVEL_TRACE; level > LEVEL_OFF; level--) {
		vec_each(output, &outputs) {
			if (found || output->level != level)
				continue;
			follower->fd = open_output(follower, output);
			found = follower->fd >= 0 ||
				(follower->fd == -ENOENT && is_starting(follower->jvm));
			diag_debug("the JVM logs safepoints to %s, which is %s", follower->path,
				   found ? "followed" : "not a regular file that can be read");
		}
	}
	vec_free(&outputs);
	return found;
}

static bool open_given_log(struct log_follower *follower, const char *path)
{
	struct stat status;
	bool exists = !stat(path, &status);

	follower->path_is_ours = exists || errno != ENOENT;
	set_path(follower, xstrdup(path));
	if (exists && !S_ISREG(status.st_mode)) {
		diag_error("cannot follow %s: it is not a regular file, and reading a pipe, socket "
			   "or terminal would steal the JVM's output",
			   path);
		return false;
	}
	follower->fd = open_log(&follower->tail, "");
	if (follower->fd >= 0 || (follower->fd == -ENOENT && is_starting(follower->jvm)))
		return true;
	diag_error("cannot follow %s: %s", path, strerror(-follower->fd));
	return false;
}

static void emit(struct log_follower *follower, struct event *event)
{
	event->jvm = follower->jvm_id;
	event->time_ns = follower->read_ns;
	follower->out->event(follower->out, event);
}

static void emit_record(struct record_sink *sink, struct log_record *record)
{
	struct log_follower *follower = container_of(sink, struct log_follower, records);
	struct event_logged *line = &record->event.logged;

	if (!is_joinable(record))
		return;
	jvm_clocks_learn(&follower->clocks, &record->stamp, follower->read_ns);
	jvm_clocks_place(&follower->clocks, &record->stamp, line);
	/* A stamp from the future is on some other clock. */
	if (line->earliest_ns > follower->read_ns)
		line->earliest_ns = NS_UNKNOWN;
	if (line->latest_ns == NS_UNKNOWN || line->latest_ns > follower->read_ns)
		line->latest_ns = follower->read_ns;
	emit(follower, &record->event);
}

/* From the descriptor's offset. */
static void start_reading(struct log_follower *follower)
{
	log_batches_free(follower->batches);
	follower->batches =
		log_batches_new(log_input_growing(follower->fd, "the JVM's log"), false);
}

struct log_follower *log_follow(struct jvm *jvm, const char *path, uint32_t jvm_id)
{
	struct log_follower *follower = xcalloc(1, sizeof(*follower));

	follower->jvm = jvm;
	follower->jvm_id = jvm_id;
	follower->tail.open = open_log;
	follower->fd = follower->next_fd = -1;
	if (path ? !open_given_log(follower, path) : !find_log(follower)) {
		log_follower_close(follower);
		return NULL;
	}
	follower->records.record = emit_record;
	follower->log.assembler = assembler_new(&follower->records);
	if (follower->fd >= 0) {
		off_t size = lseek(follower->fd, 0, SEEK_END);

		lseek(follower->fd, MAX(size - BACKLOG_BYTES, 0), SEEK_SET);
		start_reading(follower);
	}
	return follower;
}

static void report_gap(struct log_follower *follower)
{
	emit(follower, &(struct event){.type = EVENT_LOG_GAP});
	if (!follower->noted_gap)
		emit(follower,
		     &(struct event){.type = EVENT_NOTE,
				     .note.text =
					     "parts of the JVM's log were gone before they could "
					     "be read: raise its filesize or filecount"});
	follower->noted_gap = true;
}

static int find_successor(struct log_follower *follower)
{
	bool gap = false;
	int fd = follower->fd < 0 ? open_log(&follower->tail, "")
				  : log_tail_next(&follower->tail, follower->fd, &gap);

	if (fd == -ENOENT && name_varies(&follower->output)) {
		char *path = find_open_file(follower->jvm, &follower->output);
		bool moved = path && strcmp(path, follower->path) != 0;

		set_path(follower, path);
		fd = moved ? open_log(&follower->tail, "") : fd;
	}
	if (gap)
		report_gap(follower);
	return fd;
}

static bool was_truncated(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_size < lseek(fd, 0, SEEK_CUR);
}

/* At the end of a file. False if there is no more to read for now. */
static bool move_on(struct log_follower *follower)
{
	if (follower->next_fd >= 0) {
		if (follower->fd >= 0)
			close(follower->fd);
		follower->fd = follower->next_fd;
		follower->next_fd = -1;
	} else if (follower->fd >= 0 && was_truncated(follower->fd)) {
		lseek(follower->fd, 0, SEEK_SET);
		emit(follower, &(struct event){.type = EVENT_LOG_GAP});
	} else {
		follower->next_fd = find_successor(follower);
		return follower->next_fd >= 0;
	}
	start_reading(follower);
	return true;
}

static bool read_block(struct log_follower *follower)
{
	struct log_batch *batch;
	int status = follower->batches ? log_batches_next(follower->batches, &batch) : 0;

	follower->read_ns = clock_ns(CLOCK_MONOTONIC);
	if (status > 0)
		traced_log_add(&follower->log, batch->lines.items, batch->lines.count);
	if (status < 0) {
		/* Until the next file: the error would only repeat. */
		log_batches_free(follower->batches);
		follower->batches = NULL;
		report_gap(follower);
	}
	return status > 0;
}

static void read_clocks(struct log_follower *follower)
{
	const struct jvm_info *info = jvm_describe(follower->jvm);

	follower->read_ns = clock_ns(CLOCK_MONOTONIC);

	int64_t wall_ns = clock_ns(CLOCK_REALTIME) - follower->read_ns;

	if (clock_ns(CLOCK_MONOTONIC) - follower->read_ns < NS_PER_MS / 10)
		follower->clocks.wall_ns = wall_ns;
	follower->clocks.monotonic_ns = info->clock_offset_ns;
	follower->clocks.origin_ns = info->uptime_origin_ns;
}

bool log_follower_poll(struct log_follower *follower, struct event_sink *out)
{
	size_t rotations = follower->tail.finished_count;
	int steps = 0;

	follower->out = out;
	read_clocks(follower);
	if (!follower->announced)
		emit(follower, &(struct event){.type = EVENT_LOG_FOLLOWED,
					       .log_followed.path = follower->path});
	while (steps < POLL_STEP_LIMIT && (read_block(follower) || move_on(follower)))
		steps++;
	traced_log_flush(&follower->log);
	/* The backlog's faults are not this trace's. */
	if (!follower->announced)
		follower->log.damaged = follower->log.dropped = 0;
	follower->announced = true;
	traced_log_report(&follower->log, follower->jvm_id, follower->read_ns, out);
	if (follower->tail.finished_count != rotations)
		follower->hurry_until_ns = follower->read_ns + HURRY_NS;
	return steps == POLL_STEP_LIMIT || follower->read_ns < follower->hurry_until_ns;
}

void log_follower_finish(struct log_follower *follower, struct event_sink *out)
{
	if (jvm_describe(follower->jvm)->log_is_async)
		usleep(ASYNC_GRACE_US);
	log_follower_poll(follower, out);
}

void log_follower_close(struct log_follower *follower)
{
	if (!follower)
		return;
	if (follower->fd >= 0)
		close(follower->fd);
	if (follower->next_fd >= 0)
		close(follower->next_fd);
	log_batches_free(follower->batches);
	traced_log_free(&follower->log);
	arena_free(&follower->arena);
	free(follower->path);
	free(follower);
}

bool log_follower_owns(struct jvm *jvm, const char *path)
{
	struct arena arena = {0};
	log_outputs outputs = {0};
	char target[PATH_MAX];
	bool owns = false;

	log_outputs_parse(jvm_options(jvm), &arena, &outputs);
	vec_each(output, &outputs) {
		if (output->fd)
			owns |= read_descriptor(jvm, output->fd == STDOUT_FILENO ? "1" : "2",
						target, sizeof(target)) &&
				!strcmp(basename(target), basename(path));
		else
			owns |= log_output_names(output, path);
	}
	vec_free(&outputs);
	arena_free(&arena);
	return owns;
}
