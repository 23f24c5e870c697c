#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/diag.h"

#define CHUNK_SIZE (64 << 10)

/* Not gzread, which waits for a pipe to fill its buffer. */
struct gunzip {
	z_stream stream;
	bool inside_member;
	Bytef packed[CHUNK_SIZE];
};

static bool is_stdin(const char *path)
{
	return !strcmp(path, "-");
}

static int fail(const struct source *source, const char *action)
{
	int error = errno;

	return diag_fail(error, "cannot %s %s: %s", action, source->name, strerror(error));
}

int source_init(struct source *source, const char *path)
{
	struct stat status;

	*source = (struct source){
		.path = path, .name = is_stdin(path) ? "standard input" : path, .fd = -1};
	if (is_stdin(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status))
		return fail(source, "open");
	if (S_ISDIR(status.st_mode))
		return diag_fail(EISDIR, "%s is a directory: name the logs in it", source->name);
	source->regular = S_ISREG(status.st_mode);
	source->rereadable = source->regular && !is_stdin(path);
	source->modified_ns = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
	return 0;
}

struct source source_growing(int fd, const char *name)
{
	return (struct source){.name = name, .fd = fd, .growing = true};
}

static ssize_t read_file(struct source *source, void *to, size_t size)
{
	ssize_t count = source->ended ? 0 : read(source->fd, to, size);

	if (count < 0 && errno != EINTR)
		return fail(source, "read");
	source->ended = count <= 0 && !source->growing;
	return MAX(count, 0);
}

static ssize_t read_gzip(struct source *source, void *to, size_t size)
{
	struct gunzip *gunzip = source->gunzip;
	z_stream *stream = &gunzip->stream;

	stream->next_out = to;
	stream->avail_out = size;
	while (stream->avail_out == size && !source->damage) {
		if (!stream->avail_in) {
			ssize_t count = read_file(source, gunzip->packed, sizeof(gunzip->packed));

			if (count < 0 || (!count && !gunzip->inside_member))
				return count;
			stream->next_in = gunzip->packed;
			stream->avail_in = count;
		}

		int status = inflate(stream, Z_NO_FLUSH);

		gunzip->inside_member = status != Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(stream);
		else if (status != Z_OK)
			source->damage = status == Z_BUF_ERROR ? "its gzip data is cut short"
							       : "its gzip data is corrupt";
	}
	return (ssize_t)(size - stream->avail_out);
}

static ssize_t read_unpacked(struct source *source, void *to, size_t size)
{
	return source->gunzip ? read_gzip(source, to, size) : read_file(source, to, size);
}

static int fill_ahead(struct source *source)
{
	ssize_t count = 1;

	while (source->ahead_count < sizeof(source->ahead) && count > 0) {
		count = read_unpacked(source, source->ahead + source->ahead_count,
				      sizeof(source->ahead) - source->ahead_count);
		source->ahead_count += MAX(count, 0);
	}
	return (int)MIN(count, 0);
}

static int start_gunzip(struct source *source)
{
	struct gunzip *gunzip = source->gunzip = xcalloc(1, sizeof(*gunzip));

	if (inflateInit2(&gunzip->stream, 16 + MAX_WBITS) != Z_OK)
		return diag_fail(ENOMEM, "cannot start to decompress %s", source->name);
	gunzip->stream.next_in = memcpy(gunzip->packed, source->ahead, source->ahead_count);
	gunzip->stream.avail_in = source->ahead_count;
	source->ahead_count = 0;
	source->damage = NULL;
	return fill_ahead(source);
}

int source_peek(struct source *source)
{
	if (source->fd >= 0)
		return 0;
	if (source->copy) {
		source->fd = fcntl(fileno(source->copy), F_DUPFD_CLOEXEC, 0);
		lseek(fileno(source->copy), 0, SEEK_SET);
	} else {
		source->fd = is_stdin(source->path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						    : open(source->path, O_RDONLY | O_CLOEXEC);
	}

	int error = source->fd < 0 ? fail(source, "open") : fill_ahead(source);

	return !error && source_starts_with(source, "\x1f\x8b") ? start_gunzip(source) : error;
}

bool source_starts_with(const struct source *source, const char *magic)
{
	return source->ahead_count >= strlen(magic) && !memcmp(source->ahead, magic, strlen(magic));
}

ssize_t source_read(struct source *source, void *to, size_t size)
{
	int error = source_peek(source);

	if (error || !source->ahead_count)
		return error ?: read_unpacked(source, to, size);
	size = MIN(size, source->ahead_count);
	memcpy(to, source->ahead, size);
	source->ahead_count -= size;
	memmove(source->ahead, source->ahead + size, source->ahead_count);
	return (ssize_t)size;
}

ssize_t source_read_fully(struct source *source, void *to, size_t size)
{
	size_t done = 0;
	ssize_t count = 0;

	while (done < size && (count = source_read(source, (char *)to + done, size - done)) > 0)
		done += count;
	return count < 0 ? count : (ssize_t)done;
}

int source_keep(struct source *source)
{
	if (source->rereadable)
		return 0;

	FILE *copy = tmpfile();
	char chunk[CHUNK_SIZE];
	ssize_t count = 0;

	while (copy && !ferror(copy) && (count = source_read(source, chunk, sizeof(chunk))) > 0)
		fwrite(chunk, 1, count, copy);
	if (!copy || fflush(copy) || ferror(copy))
		count = fail(source, "keep a temporary copy of");
	source_close(source);
	source->copy = copy;
	source->regular = source->rereadable = true;
	return (int)count;
}

void source_close(struct source *source)
{
	if (source->fd >= 0)
		close(source->fd);
	if (source->gunzip)
		inflateEnd(&source->gunzip->stream);
	free(source->gunzip);
	source->gunzip = NULL;
	source->fd = -1;
	source->ended = false;
	source->ahead_count = 0;
}

void source_free(struct source *source)
{
	source_close(source);
	if (source->copy)
		fclose(source->copy);
}
