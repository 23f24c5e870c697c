/* Compresses encoded events into blocks, in a file that only its owner can read. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "recording/encode.h"
#include "recording/format.h"
#include "recording/recording.h"

#define BLOCK_SIZE (64 << 10)
/* With nothing but ticks to write, a block's overhead would be most of the file. */
#define IDLE_FLUSH_NS (5 * NS_PER_S)
#define SYNC_FLUSH_BYTES 16

struct recording_writer {
	struct event_sink sink;
	struct recording_store *store; /* NULL: it writes to `fd` */
	char *path;
	char *temporary; /* the file's name until its first event */
	int fd, error;

	struct encoder encoder;
	z_stream deflater;
	struct text output;
	uint32_t checksum;
	bool started, has_news;
	int64_t flushed_ns;
};

static void fail(struct recording_writer *writer, int code)
{
	if (!writer->error && writer->store)
		writer->error = -code;
	else if (!writer->error)
		writer->error = diag_fail(code, "cannot write the recording %s: %s", writer->path,
					  strerror(code));
}

static ssize_t write_some(struct recording_writer *writer, const char *bytes, size_t size)
{
	if (writer->store)
		return writer->store->write(writer->store, bytes, size);

	ssize_t count = write(writer->fd, bytes, size);

	return count < 0 ? -errno : count;
}

static void write_output(struct recording_writer *writer)
{
	for (size_t done = 0; done < writer->output.length && !writer->error;) {
		ssize_t count = write_some(writer, writer->output.data + done,
					   writer->output.length - done);

		if (count >= 0)
			done += (size_t)count;
		else if (count != -EINTR)
			fail(writer, (int)-count);
	}
	text_clear(&writer->output);
}

static void write_block(struct recording_writer *writer)
{
	struct text *bytes = &writer->encoder.bytes, *output = &writer->output;
	z_stream *deflater = &writer->deflater;
	size_t room = deflateBound(deflater, bytes->length) + SYNC_FLUSH_BYTES, packed_size;
	struct block_header header;
	char *packed;

	text_reserve(output, sizeof(header) + room);
	packed = output->data + output->length + sizeof(header);
	deflater->next_in = (Bytef *)bytes->data;
	deflater->avail_in = (uInt)bytes->length;
	deflater->next_out = (Bytef *)packed;
	deflater->avail_out = (uInt)room;
	if (deflate(deflater, Z_SYNC_FLUSH) != Z_OK || !deflater->avail_out)
		fail(writer, ENOBUFS);
	packed_size = room - deflater->avail_out;
	writer->checksum = block_checksum(writer->checksum, packed, packed_size);
	header = (struct block_header){htole32(packed_size), htole32(bytes->length),
				       htole32(writer->checksum)};
	memcpy(packed - sizeof(header), &header, sizeof(header));
	output->length += sizeof(header) + packed_size;
	write_output(writer);
	text_clear(bytes);
	writer->has_news = false;
	writer->flushed_ns = writer->encoder.time_ns;
}

/* The old file is only replaced by one that opens. */
static void start(struct recording_writer *writer)
{
	struct file_header header = {.version = RECORDING_VERSION};

	memcpy(header.magic, RECORDING_MAGIC, sizeof(header.magic));
	text_add_bytes(&writer->output, &header, sizeof(header));
	write_block(writer);
	writer->started = true;
	if (!writer->temporary || writer->error)
		return;
	if (rename(writer->temporary, writer->path)) {
		fail(writer, errno);
		return;
	}
	free(writer->temporary);
	writer->temporary = NULL;
}

static bool block_is_due(const struct recording_writer *writer, const struct event *event)
{
	if (writer->encoder.bytes.length >= BLOCK_SIZE)
		return true;
	return event->type == EVENT_TICK &&
	       (writer->has_news ||
		(uint64_t)event->time_ns - (uint64_t)writer->flushed_ns >= IDLE_FLUSH_NS);
}

static void write_event(struct event_sink *sink, const struct event *event)
{
	struct recording_writer *writer = container_of(sink, struct recording_writer, sink);

	if (writer->error)
		return;
	if (!encode_event(&writer->encoder, event)) {
		struct event loss = {
			.type = EVENT_LOSS, .time_ns = event->time_ns, .loss.events = 1};

		encode_event(&writer->encoder, &loss);
	}
	writer->has_news |= event->type != EVENT_TICK;
	if (!writer->started)
		start(writer);
	else if (block_is_due(writer, event))
		write_block(writer);
}

/* The user behind sudo, or else this one. */
static uid_t invoking_user(void)
{
	const char *sudo_uid = getenv("SUDO_UID");

	return sudo_uid && geteuid() == 0 ? (uid_t)strtoul(sudo_uid, NULL, 10) : geteuid();
}

void recording_give_to_user(int fd, const char *name)
{
	if (fchown(fd, invoking_user(), (gid_t)-1))
		diag_debug("%s keeps its owner: %s", name, strerror(errno));
}

/* A pipe or a device such as /dev/null, unless another user could have planted it to listen. */
static int open_stream(struct recording_writer *writer, const struct stat *seen)
{
	struct stat opened;

	if (!S_ISFIFO(seen->st_mode) && !S_ISCHR(seen->st_mode))
		return diag_fail(EINVAL, "will not record to %s: it is %s", writer->path,
				 S_ISLNK(seen->st_mode)
					 ? "a symbolic link; name the file itself, or - for stdout"
					 : "not a file or a pipe");
	if (seen->st_uid != 0 && seen->st_uid != invoking_user())
		return diag_fail(EPERM, "will not record to %s: another user owns it",
				 writer->path);
	writer->fd = open(writer->path, O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	if (writer->fd < 0 || fstat(writer->fd, &opened))
		fail(writer, errno);
	else if (opened.st_dev != seen->st_dev || opened.st_ino != seen->st_ino)
		fail(writer, ESTALE);
	return writer->error;
}

/* Always a new file: an old one may have other links, a looser mode, or a reader already. */
static int open_file(struct recording_writer *writer)
{
	char *temporary = xasprintf("%s.XXXXXX", writer->path);

	writer->fd = mkostemp(temporary, O_CLOEXEC);
	if (writer->fd < 0) {
		fail(writer, errno);
		free(temporary);
		return writer->error;
	}
	writer->temporary = temporary;
	recording_give_to_user(writer->fd, writer->path);
	return 0;
}

static int open_output(struct recording_writer *writer)
{
	struct stat seen;

	if (!strcmp(writer->path, "-")) {
		if (isatty(STDOUT_FILENO))
			return diag_fail(EINVAL,
					 "will not write a recording to a terminal: name a file");
		writer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		if (writer->fd < 0)
			fail(writer, errno);
		return writer->error;
	}
	if (!lstat(writer->path, &seen) && !S_ISREG(seen.st_mode))
		return open_stream(writer, &seen);
	return open_file(writer);
}

static int create(const char *path, struct recording_store *store,
		  struct recording_writer **created)
{
	struct recording_writer *writer = xcalloc(1, sizeof(*writer));
	int error;

	writer->sink.event = write_event;
	writer->store = store;
	writer->path = xstrdup(path);
	writer->fd = -1;
	/* A flight recorder's events are few, and are kept for days. */
	if (deflateInit2(&writer->deflater, store ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED,
			 Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		fail(writer, ENOMEM);
	error = writer->error || store ? writer->error : open_output(writer);
	if (error) {
		recording_close(writer);
		return error;
	}
	encode_schema(&writer->encoder);
	*created = writer;
	return 0;
}

int recording_create(const char *path, struct recording_writer **created)
{
	return create(path, NULL, created);
}

int recording_create_in(struct recording_store *store, struct recording_writer **created)
{
	return create(NULL, store, created);
}

struct event_sink *recording_sink(struct recording_writer *writer)
{
	return &writer->sink;
}

int recording_error(struct recording_writer *writer)
{
	return writer->error;
}

int recording_close(struct recording_writer *writer)
{
	int error;

	if (!writer)
		return 0;
	if (writer->started && !writer->error) {
		encode_end(&writer->encoder);
		write_block(writer);
	}
	if (writer->fd >= 0 && close(writer->fd))
		fail(writer, errno);
	if (writer->temporary)
		unlink(writer->temporary);
	error = writer->error;
	deflateEnd(&writer->deflater);
	text_free(&writer->encoder.bytes);
	text_free(&writer->output);
	free(writer->temporary);
	free(writer->path);
	free(writer);
	return error;
}
