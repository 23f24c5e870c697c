/* Recognises a recording, and checks and unpacks its blocks. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "recording/format.h"
#include "recording/recording.h"
#include "recording/replay.h"

#define NAME_SIZE (sizeof(RECORDING_NAME) - 1)

#define SMALLEST_BUFFER 8

#define CUT "was cut short (whystw was killed, the disk was full, or the copy is incomplete)"
#define DAMAGED "is damaged"

struct reader {
	gzFile file; /* which also undoes a gzip on top */
	z_stream inflater;
	uint32_t checksum;
	/* Of RECORDING_BLOCK_MAX bytes, of which only the pages in use take memory. */
	uint8_t *packed, *block;
};

static ssize_t peek_pipe(int fd, char *bytes, size_t size)
{
	int copy[2];
	ssize_t count;

	if (pipe2(copy, O_CLOEXEC))
		return -1;
	count = tee(fd, copy[1], size, 0);
	if (count > 0)
		count = read(copy[0], bytes, size);
	close(copy[0]);
	close(copy[1]);
	return count;
}

static bool starts_like_recording(int fd, mode_t mode)
{
	char bytes[NAME_SIZE];
	ssize_t count;

	if (S_ISFIFO(mode))
		count = peek_pipe(fd, bytes, sizeof(bytes));
	else if (S_ISSOCK(mode))
		count = recv(fd, bytes, sizeof(bytes), MSG_PEEK);
	else
		count = pread(fd, bytes, sizeof(bytes), lseek(fd, 0, SEEK_CUR));
	return count > 0 && !memcmp(bytes, RECORDING_NAME, (size_t)count);
}

static bool file_is_recording(const char *path)
{
	gzFile file = gzopen(path, "rbe");
	char bytes[NAME_SIZE];
	int count = gzread(file, bytes, sizeof(bytes));

	gzclose(file);
	return count > 0 && !memcmp(bytes, RECORDING_NAME, (size_t)count);
}

bool recording_is(const char *path)
{
	struct stat status;
	bool found;
	int fd;

	if (!strcmp(path, "-"))
		return !fstat(STDIN_FILENO, &status) &&
		       starts_like_recording(STDIN_FILENO, status.st_mode);
	if (stat(path, &status))
		return false;
	if (S_ISREG(status.st_mode))
		return file_is_recording(path);
	/* Closing a named pipe would lose its bytes. One that a shell passes in stays open. */
	if (!S_ISFIFO(status.st_mode) || strncmp(path, "/dev/", 5) != 0)
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	found = starts_like_recording(fd, status.st_mode);
	close(fd);
	return found;
}

/* These return what is wrong with the recording, or NULL. */

static const char *read_exactly(struct reader *reader, void *bytes, size_t size)
{
	int count = gzread(reader->file, bytes, (unsigned int)size);

	if (count < 0)
		return "could not be read to its end";
	return (size_t)count == size ? NULL : CUT;
}

static const char *read_header(struct reader *reader)
{
	struct file_header header;
	const char *problem = read_exactly(reader, &header, sizeof(header));

	if (problem)
		return problem;
	if (memcmp(header.magic, RECORDING_NAME, NAME_SIZE) != 0)
		return "is not one of whystw's";
	if (memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0)
		return "had its line ends changed: copy it as binary, and not through a terminal (ssh -t, kubectl exec -t)";
	if (header.version != RECORDING_VERSION)
		return "has a later format: use the whystw that made it";
	return NULL;
}

static const char *read_block(struct reader *reader, size_t *size)
{
	z_stream *inflater = &reader->inflater;
	struct block_header header;
	const char *problem = read_exactly(reader, &header, sizeof(header));
	size_t packed_size;

	if (problem)
		return problem;
	packed_size = le32toh(header.packed_size);
	*size = le32toh(header.size);
	if (packed_size > RECORDING_BLOCK_MAX || *size >= RECORDING_BLOCK_MAX)
		return DAMAGED;
	problem = read_exactly(reader, reader->packed, packed_size);
	if (problem)
		return problem;
	reader->checksum = block_checksum(reader->checksum, reader->packed, packed_size);
	if (reader->checksum != le32toh(header.checksum))
		return DAMAGED;
	inflater->next_in = reader->packed;
	inflater->avail_in = (uInt)packed_size;
	inflater->next_out = reader->block;
	inflater->avail_out = (uInt)*size + 1; /* the spare byte lets it reach the flush */
	if (inflate(inflater, Z_SYNC_FLUSH) != Z_OK || inflater->avail_in ||
	    inflater->avail_out != 1)
		return DAMAGED;
	return NULL;
}

static const char *read_blocks(struct reader *reader, struct replay *replay)
{
	enum replay_status status = REPLAY_WANTS_MORE;
	const char *problem = read_header(reader);
	size_t size = 0;

	while (!problem && status == REPLAY_WANTS_MORE) {
		problem = read_block(reader, &size);
		if (!problem)
			status = replay_block(replay, reader->block, size);
	}
	if (problem)
		return problem;
	if (status == REPLAY_DAMAGED || !replay->started)
		return DAMAGED;
	return gzread(reader->file, reader->block, 1) <= 0
		       ? NULL
		       : "is followed by other data, which was not read";
}

int recording_read(const char *path, struct event_sink *out)
{
	bool is_stdin = !strcmp(path, "-");
	struct reader reader = {.file = is_stdin ? gzdopen(dup(STDIN_FILENO), "rb")
						 : gzopen(path, "rbe")};
	struct replay replay = {.out = out};
	const char *problem = "does not fit in memory";
	int error = errno;

	if (!reader.file)
		return diag_fail(error, "cannot open %s: %s", path, strerror(error));
	/* A recorder may be writing to the pipe right now: wait for no more than a block needs. */
	if (is_stdin)
		gzbuffer(reader.file, SMALLEST_BUFFER);
	reader.packed = xreallocarray(NULL, RECORDING_BLOCK_MAX, 1);
	reader.block = xreallocarray(NULL, RECORDING_BLOCK_MAX, 1);
	if (inflateInit2(&reader.inflater, -MAX_WBITS) == Z_OK)
		problem = read_blocks(&reader, &replay);
	error = replay.started ? 0 : diag_fail(EINVAL, "%s: the recording %s", path, problem);
	replay_finish(&replay, problem);
	inflateEnd(&reader.inflater);
	free(reader.packed);
	free(reader.block);
	gzclose(reader.file);
	return error;
}
